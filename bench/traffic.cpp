// The launches of a step and of an exact evaluation of the standard workload, on the CUDA module, and the CPU
// time that goes into their batches.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "arguments.h"
#include "base/clocks.h"
#include "train/learner.h"
#include "train/outcome.h"

namespace gnntrain::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint64_t kSteps = 20;

struct Counted {
  std::vector<KernelUsage> kernels;
  std::uint64_t bytes_sent = 0;
  double producer_seconds = 0;
  double repeats = 1;
};

Counted count_launches(Backend& backend, FunctionRef<void()> work) {
  const std::uint64_t sent_before = backend.usage().value().bytes_sent;
  Counted counted = {backend.list_kernels(work)};
  counted.bytes_sent = backend.usage().value().bytes_sent - sent_before;
  return counted;
}

Counted count_steps(Learner& learner) {
  const std::uint64_t warm_up = 4 * thread_budget();  // Each producer's buffers grow at first.
  const std::unique_ptr<BatchFeed> feed = learner.make_feed(warm_up + kSteps);
  std::uint64_t step = 0;
  const auto take_steps = [&](std::uint64_t count) {
    while (count-- > 0) learner.train_on(feed->next(), ++step);
  };
  take_steps(warm_up);
  Counted counted = count_launches(learner.backend(), [&] { take_steps(kSteps); });
  feed->finish();
  counted.repeats = kSteps;
  return counted;
}

// The producers run ahead, so their clocks are read over batches of their own.
double time_producers(Learner& learner) {
  const std::uint64_t warm_up = 4 * thread_budget();
  const std::unique_ptr<BatchFeed> feed = learner.make_feed(3 * warm_up + 5 * kSteps);
  const auto clocks_after = [&](std::uint64_t count) {
    while (count-- > 0) feed->skip();
    feed->pause();
    Usage usage;
    read_clocks(*feed, usage);
    return usage;
  };
  const Usage warm = clocks_after(warm_up);
  const Usage steady = clocks_after(2 * warm_up + 5 * kSteps).since(warm);
  return (steady.sample.cpu + steady.gather.cpu) / static_cast<double>(steady.batches);
}

// No chunk is kept, as for the test nodes and for `predict`.
Counted count_evaluation(Learner& learner) {
  const auto evaluate = [&] { learner.scorer().score(Split::val); };
  Counted counted = count_launches(learner.backend(), evaluate);
  StageClock clock("evaluate");
  {
    const StageClock::Work work(clock);
    evaluate();
  }
  counted.producer_seconds = to_seconds(clock.cpu());
  return counted;
}

Json json_of(const Counted& counted, bool is_timed) {
  const auto amounts = [&](const KernelUsage& usage) {
    const auto each = [&](std::uint64_t sum) { return static_cast<double>(sum) / counted.repeats; };
    return Json{{"launches", each(usage.launches)},
                {"bytes_read", each(usage.bytes_read)},
                {"bytes_written", each(usage.bytes_written)},
                {"seconds", is_timed ? Json(usage.seconds / counted.repeats) : Json()}};
  };
  KernelUsage sum;
  Json kernels = Json::array();
  for (const KernelUsage& kernel : counted.kernels) {
    sum.launches += kernel.launches;
    sum.bytes_read += kernel.bytes_read;
    sum.bytes_written += kernel.bytes_written;
    sum.seconds += kernel.seconds;
    kernels.emplace_back(Json{{"name", kernel.name}}).update(amounts(kernel));
  }
  Json json = amounts(sum);
  json["bytes_sent"] = static_cast<double>(counted.bytes_sent) / counted.repeats;
  json["producer_core_seconds"] = counted.producer_seconds;
  json["kernels"] = kernels;
  return json;
}

void measure(const Arguments& arguments) {
  const std::unique_ptr<Task> task = arguments.task();
  Experiment experiment = {
      .model = {.layers = 3, .hidden = 256, .dropout = 0.5},
      .sampler = {.fanout = {15, 10, 5}},
      .train = {.batch_size = 1024,
                .lr = 0.003,
                .precision = arguments.has("--bf16") ? Precision::bf16 : Precision::tf32},
      .runtime = {.sampling = SamplingPlace::host}};
  const std::unique_ptr<Backend> backend = load_cuda_module().open_device(0, experiment.train.precision);
  const std::string model = backend->gpu().value().model;
  experiment = resolved(experiment, *task, *backend);
  Experiment drawing = experiment;
  drawing.runtime.sampling = SamplingPlace::device;
  double drawing_seconds = 0;
  {
    Learner drawn(drawing, *task, *backend);
    drawing_seconds = time_producers(drawn);
  }
  Learner learner(experiment, *task, *backend);
  Counted step = count_steps(learner);
  step.producer_seconds = time_producers(learner);
  learner.stop_training();
  const bool is_timed = !model.starts_with(kStandInModel);
  const Json report = {{"device", model},
                       {"step", json_of(step, is_timed)},
                       {"producer_core_seconds_if_gpu_draws", drawing_seconds},
                       {"evaluation", json_of(count_evaluation(learner), is_timed)}};
  fmt::print("{}\n", report.dump());
}

}  // namespace
}  // namespace gnntrain::bench

int main(int argc, char** argv) { return gnntrain::bench::run(argc, argv, gnntrain::bench::measure); }
