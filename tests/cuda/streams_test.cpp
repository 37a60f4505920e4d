// What the host does and measures while the device works.
#include <doctest/doctest.h>

#include "cuda/emulated.h"
#include "doctor/training_cases.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/training_run.h"
#include "train/learner.h"

namespace gnntrain::testing {
namespace {

const Dataset& small_dataset() {
  static const Dataset dataset = random_dataset({.nodes = 200, .edges = 1500, .dense_width = 8});
  return dataset;
}

}  // namespace

TEST_CASE(
    "a steady step of three-layer SAGE allocates nothing, never blocks or spins, and has one copy and at "
    "most 30 launches") {
  constexpr std::uint64_t kWarmUp = 10;
  constexpr std::uint64_t kSteady = 12;
  for (TrainingCase training : training_cases()) {
    if (training.experiment.model.layers != 3 || !training.dataset.edge_features.empty()) continue;
    INFO(training.name);
    const Emulated gpu;
    training.experiment.train.batch_size = 75;
    training.experiment.sampler.fanout = {5};
    training.experiment.runtime.prefetch = 0;
    const Resolved run(training.experiment, training.dataset, *gpu.backend);
    Learner learner(run.experiment, *run.task, *gpu.backend);
    const std::unique_ptr<BatchFeed> feed = learner.make_feed(kWarmUp + kSteady);
    stand_in::Counters before;
    for (std::uint64_t step = 1; step <= kWarmUp + kSteady; ++step) {
      learner.train_on(feed->next(), step);
      if (step == kWarmUp) before = stand_in::counters();
    }
    const stand_in::Counters after = stand_in::counters();
    CHECK(after.allocations == before.allocations);
    CHECK(after.blocking_calls == before.blocking_calls);
    CHECK(after.spinning_waits == 0);
    // Drawing sends the targets and fetches the sizes, and takes five launches for each of two hops.
    const std::uint64_t drawn = feed->mean_shape().drawn_on_device ? kSteady : 0;
    CHECK(after.copies - before.copies == kSteady + 2 * drawn);
    CHECK(after.launches - before.launches <= 30 * kSteady + 10 * drawn);
    CHECK(gpu.backend->usage().value().launches >= 20 * (kWarmUp + kSteady));
  }
}

TEST_CASE("a batch is copied while the one before it is still being trained on") {
  const Emulated gpu({.eager_copies = true});
  Backend& backend = *gpu.backend;
  DeviceArray<float> output(backend);
  output.reset(4);
  const std::array stagings = {backend.make_staging(), backend.make_staging()};
  for (const std::unique_ptr<Staging>& staging : stagings) {
    std::fill_n(staging->reserve(16, 0), 16, std::byte{0});
    const ConstMatrix input = {staging->send(16).as<const float>(), 1, 4};
    backend.begin_step();
    backend.run(Elementwise{input, {}, {output.data(), 1, 4}});
    backend.end_step();
    staging->reclaim();
  }
  CHECK(backend.usage().value().copying > 0);
  CHECK(backend.usage().value().computing == 0);
  backend.wait();
  CHECK(backend.usage().value().computing > 0);
}

TEST_CASE("peeking never waits, and gives a value that the device held") {
  const Emulated gpu;
  DeviceArray<int> number(*gpu.backend);
  int seen = 0;
  const auto peek = [&] {
    return gpu.backend->peek(number.data().as<const std::byte>(),
                             std::as_writable_bytes(std::span(&seen, 1)));
  };
  number.upload(std::vector{7});
  const stand_in::Counters before = stand_in::counters();
  CHECK_FALSE(peek());
  number.reset_to_zeros(1);
  CHECK_FALSE(peek());
  CHECK(stand_in::counters().event_waits == before.event_waits);
  CHECK(stand_in::counters().blocking_calls == before.blocking_calls);
  gpu.backend->wait();
  CHECK(peek());
  CHECK(seen == 7);
}

TEST_CASE("the GPU's times come from its own clock, and leave out evaluation") {
  constexpr double kKernel = 0.5;
  constexpr double kBytesPerSecond = 1000;
  const auto usage_with = [&](EvalEvery::When when) {
    const Emulated gpu({.kernel_seconds = kKernel, .bytes_per_second = kBytesPerSecond});
    Experiment experiment = small_experiment();
    experiment.train.eval_every.when = when;
    return Run(experiment, small_dataset(), 2, gpu.backend.get()).outcome.usage.gpu.value();
  };
  const GpuUsage usage = usage_with(EvalEvery::When::epochs);
  CHECK(usage.launches > 0);
  CHECK(usage.computing == doctest::Approx(static_cast<double>(usage.launches) * kKernel));
  CHECK(usage.copying == doctest::Approx(static_cast<double>(usage.bytes_sent) / kBytesPerSecond));
  CHECK(usage.issuing > 0);
  const GpuUsage without = usage_with(EvalEvery::When::never);
  CHECK(usage.launches == without.launches);
  CHECK(usage.bytes_sent == without.bytes_sent);
}

TEST_CASE("the time that a GPU is at work leaves out the gaps between launches") {
  constexpr double kKernel = 1e-6;
  const auto outcome_with = [&](double issue_seconds) {
    const Emulated gpu({.kernel_seconds = kKernel, .bytes_per_second = 1e15, .issue_seconds = issue_seconds});
    Experiment experiment = small_experiment();
    experiment.train = {.epochs = 3, .batch_size = 8, .eval_every = {EvalEvery::When::never}};
    return Run(experiment, small_dataset(), 1, gpu.backend.get()).outcome;
  };
  for (const double issue_seconds : {kKernel / 4, 4 * kKernel}) {
    const Outcome outcome = outcome_with(issue_seconds);
    const GpuUsage usage = outcome.settled().gpu.value();
    const double kernels = static_cast<double>(usage.launches) * kKernel;
    CHECK(usage.working.value() / kernels == doctest::Approx(1).scale(0).epsilon(0.1));
    CHECK((usage.computing > 3 * kernels) == (issue_seconds > kKernel));
    double ops = 0;
    for (const OpUsage& op : outcome.ops)
      ops += op.time.seconds * static_cast<double>(outcome.settled().steps);
    CHECK(ops / kernels == doctest::Approx(1).scale(0).epsilon(0.1));
  }
}

TEST_CASE("the work of a GPU is not known if every step waits for it") {
  const Emulated gpu;
  DeviceArray<float> values(*gpu.backend);
  gpu.backend->begin_step();
  values.reset_to_zeros(4);
  gpu.backend->wait();
  gpu.backend->end_step();
  gpu.backend->wait();
  CHECK(gpu.backend->usage().value().computing > 0);
  CHECK_FALSE(gpu.backend->usage().value().working);
}

TEST_CASE("a table that the GPU lacks the room for is written and read as any other") {
  const Emulated gpu({.device_bytes = 40 << 20});
  const std::vector<float> values(4 << 20, 7);
  DeviceArray<float> table(*gpu.backend);
  table.reset_anywhere(values.size());
  table.write(0, values);
  CHECK((table.download() == values));
}

TEST_CASE("on a GPU too, the saved model has the same bytes for any threads, prefetch and order of work") {
  Experiment experiment = small_experiment();
  experiment.train = {.epochs = 2, .batch_size = 8};
  const auto model = [&](std::size_t threads, const stand_in::Settings& settings) {
    const Emulated gpu(settings);
    return Run(experiment, small_dataset(), threads, gpu.backend.get()).model();
  };
  const std::string alone = model(1, {});
  CHECK((model(2, {.reverse_threads = true}) == alone));
  CHECK((model(6, {.eager_copies = true, .devices = 2}) == alone));
  experiment.runtime.prefetch = 20;
  CHECK((model(6, {}) == alone));
}

TEST_CASE("a device that cannot be used is refused with the reason") {
  const auto refusal = [](const stand_in::Settings& settings, int index) {
    const stand_in::Scope scope(settings);
    return error_text<ResourceError>([&] { cuda::open_device(index, Precision::tf32); });
  };
  CHECK(contains(refusal({.driver_error = 35}, 0), "no NVIDIA driver for CUDA"));
  CHECK(contains(refusal({.driver_error = 100}, 0), "no GPU is visible"));
  CHECK(contains(refusal({.devices = 2}, 2), "the last GPU is cuda:1"));
  CHECK(contains(refusal({.device_bytes = 1000}, 0), "out of memory"));
}

}  // namespace gnntrain::testing
