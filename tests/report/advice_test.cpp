#include <doctest/doctest.h>
#include <fmt/format.h>

#include "report/analysis.h"
#include "report/queue_model.h"
#include "report/simulated_run.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "task/nodes/node_task.h"

namespace gnntrain::testing {
namespace {

const Dataset& wide_dataset() {
  static const Dataset dataset = random_dataset({.nodes = 20'000, .edges = 300'000, .dense_width = 256});
  return dataset;
}

double step_of(const Outcome& outcome) {
  return outcome.settled().wall / static_cast<double>(outcome.settled().steps);
}

// A simulated run and what the report makes of it.
struct Case {
  Case(const Machine& made_up, RuntimeConfig runtime, bool features_would_fit = false,
       const ModelConfig& model = {}, bool has_bf16 = false)
      : machine(made_up), outcome(simulate(machine, runtime)) {
    runtime.pushdown = runtime.pushdown.value_or(true);
    const Experiment experiment = {
        .model = model, .sampler = {.fanout = {6, 8}}, .train = {.batch_size = 64}, .runtime = runtime};
    bottleneck = judge(outcome.settled(), outcome.cores()).bottleneck;
    for (const Finding& finding : find_all(outcome, runtime, 0)) findings += finding.kind + ' ';
    advice = advise({outcome, experiment, shape_of(wide_dataset()), false, features_would_fit, has_bf16,
                     [](const Experiment& other) {
                       return plan_step(other, *make_node_task(task_request(other), wide_dataset()));
                     }});
  }

  std::string first() const { return advice.empty() ? "" : fmt::format("{}", fmt::join(advice[0].set, " ")); }

  // The first advice's promise over what a second simulation gives.
  double promised_over_gained() const {
    const double gained = step_of(outcome) / step_of(simulate(machine, advice.at(0).experiment.runtime));
    CHECK(gained > 1.05);
    CHECK_FALSE(advice[0].changes_results());
    return advice[0].speedup / gained;
  }

  Machine machine;
  Outcome outcome;
  std::string bottleneck;
  std::string findings;
  std::vector<Advice> advice;
};

doctest::Approx within_a_tenth() { return doctest::Approx(1).scale(0).epsilon(0.1); }
RuntimeConfig threads(std::uint64_t count) { return {.threads = ThreadBudget{count, false}}; }

}  // namespace

TEST_CASE("one thread on many CPUs is told to use them") {
  const Case run({.sample = 4, .gather = 6, .compute = 30}, threads(1));
  CHECK(run.bottleneck == "compute");
  CHECK(run.findings == "idle_cores ");
  CHECK(run.first() == "runtime.threads=8");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE("a sharded rank with one CPU takes as long as all of its work") {
  CHECK(step_seconds({.sample = {1}, .gather = {2}, .compute = {4}}, {.features = FeaturePlace::sharded},
                     1) == doctest::Approx(7));
}

TEST_CASE("bfloat16 is advised for a wide model, where the processor has it, as a change of results") {
  const auto advises = [](std::uint64_t hidden, bool has_bf16) {
    const Case run({.cpus = 2, .sample = 1, .gather = 1, .compute = 30}, threads(2), false,
                   {.hidden = hidden}, has_bf16);
    return std::ranges::any_of(run.advice, [](const Advice& each) {
      return each.set[0] == "train.precision=bf16" && each.changes_results();
    });
  };
  CHECK(advises(256, true));
  CHECK_FALSE(advises(256, false));
  CHECK_FALSE(advises(16, true));
}

TEST_CASE("more threads than CPUs are told to be fewer") {
  const Case run({.cpus = 4, .sample = 4, .gather = 6, .compute = 30}, threads(32));
  CHECK(contains(run.findings, "too_many_threads"));
  CHECK(run.first() == "runtime.threads=4");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE("stages that take turns are told to prefetch") {
  const Case run({.sample = 8, .gather = 3, .compute = 30}, {.prefetch = 0});
  CHECK(run.bottleneck == "sample");
  CHECK(contains(run.findings, "idle_cores"));
  CHECK(run.first() == "runtime.prefetch=auto");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE("keys that help only together are advised together") {
  const Case run({.sample = 20, .gather = 3, .compute = 8},
                 {.threads = ThreadBudget{1, false}, .sampler_threads = 1});
  CHECK(run.first() == "runtime.threads=8 runtime.sampler_threads=auto");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE("a GPU twenty times as fast as its one producer gets more producers") {
  const Case run({.cpus = 16, .sample = 15, .gather = 5, .compute = 0.2, .kernels = 1, .copy = 0.2},
                 {.sampler_threads = 1});
  CHECK(run.bottleneck == "sample");
  CHECK(run.first() == "runtime.sampler_threads=auto");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE("a queue that its byte limit keeps short is told to be longer") {
  const Case run({.cpus = 16,
                  .sample = 5,
                  .gather = 25,
                  .compute = 0.2,
                  .kernels = 1,
                  .copy = 0.2,
                  .batch_bytes = 300 << 20},
                 {});
  CHECK(run.bottleneck == "gather");
  CHECK(run.first() == "runtime.prefetch=16");
  CHECK(run.promised_over_gained() == within_a_tenth());
}

TEST_CASE(
    "a GPU that all the CPUs cannot feed is told to draw the batches, or if it cannot, to sample less") {
  const Machine machine = {.sample = 38, .gather = 2, .compute = 0.2, .kernels = 1, .copy = 0.2};
  const Case run(machine, {.features = FeaturePlace::device, .sampling = SamplingPlace::host});
  CHECK(run.bottleneck == "sample");
  CHECK(contains(run.findings, "more_cpus"));
  CHECK(run.first() == "runtime.sampling=device");
  CHECK(run.advice[0].changes == Advice::Changes::nothing);

  const Case on_host(machine, {.features = FeaturePlace::host});
  CHECK(on_host.first().starts_with("sampler.fanout="));
  CHECK(on_host.advice[0].changes_results());
}

TEST_CASE("a slow link is told to keep the features on the GPU, or else to halve them") {
  const Machine machine = {.sample = 4, .gather = 4, .compute = 0.2, .kernels = 1, .copy = 6};
  const Case fitting(machine, {.features = FeaturePlace::host}, true);
  CHECK(fitting.bottleneck == "transfer");
  CHECK(fitting.first() == "runtime.features=device");
  CHECK(fitting.advice[0].changes == Advice::Changes::rounding);
  const Case too_large(machine, {.features = FeaturePlace::host});
  CHECK(too_large.first() == "data.feature_dtype=float16");
  CHECK(too_large.advice[0].speedup == doctest::Approx(4.0 / 3).epsilon(0.02));
}

TEST_CASE("a host that cannot launch fast enough is told to double the batch, and nothing else") {
  const Case run({.sample = 0.5, .gather = 0.1, .compute = 2, .kernels = 0.3, .copy = 0.05},
                 {.features = FeaturePlace::device});
  CHECK(run.bottleneck == "launch");
  CHECK(run.first() == "train.batch_size=128");
  CHECK(run.advice.size() == 1);
  CHECK(run.advice[0].speedup == doctest::Approx(2).epsilon(0.02));
}

TEST_CASE("a host that cannot launch fast enough is not told to launch the draws too") {
  const Case run(
      {.sample = 0.022, .gather = 0.001, .compute = 0.085, .kernels = 0.074, .copy = 0.006, .launches = 21},
      {.features = FeaturePlace::device, .sampling = SamplingPlace::host});
  CHECK(run.bottleneck == "launch");
  CHECK(run.first() == "train.batch_size=128");

  // An H100's steps at a batch of 64, in which the CPU and then the GPU drew, took 0.16 and 0.39 ms.
  StepCosts costs = {.sample = {0.21, 0.21}, .compute = {0.16, 0.16}, .gpu = 0.15, .on_gpu = true};
  CHECK(step_seconds(costs, {}, 16) / 0.16 == within_a_tenth());
  costs.gpu_draws = true;
  CHECK(step_seconds(costs, {}, 16) / 0.39 == within_a_tenth());
}

TEST_CASE("advice that changes the rounding comes before free advice only if it gains twice as much") {
  const Machine machine = {
      .cpus = 16, .sample = 1, .gather = 100, .compute = 0.2, .kernels = 0.5, .copy = 0.2};
  const Case slow(machine, {.sampler_threads = 12, .features = FeaturePlace::host}, true);
  CHECK(slow.first() == "runtime.features=device");
  CHECK(slow.advice.at(1).changes == Advice::Changes::nothing);

  const Case near({.cpus = 16, .sample = 1, .gather = 14, .compute = 0.2, .kernels = 1, .copy = 0.2},
                  {.sampler_threads = 1, .features = FeaturePlace::host}, true);
  CHECK(near.first() == "runtime.sampler_threads=auto");
  CHECK(near.advice.at(1).changes == Advice::Changes::rounding);
}

TEST_CASE("attention is told neither to push down nor to take a width that its heads cannot share") {
  const auto advised = [](const ModelConfig& model) {
    const Case run({.cpus = 2, .sample = 1, .gather = 10, .compute = 40}, {.pushdown = false}, false, model);
    std::string keys;
    for (const Advice& advice : run.advice) keys += fmt::format("{} ", fmt::join(advice.set, " "));
    return keys;
  };
  CHECK(contains(advised({}), "runtime.pushdown"));
  CHECK(contains(advised({.type = ModelType::gat, .hidden = 512}), "model.hidden=256"));
  const std::string odd = advised({.type = ModelType::gat, .hidden = 516});
  CHECK_FALSE(contains(odd, "runtime.pushdown"));
  CHECK_FALSE(contains(odd, "model.hidden"));
}

TEST_CASE("a busy GPU is the bottleneck, and no free setting is advised") {
  const Case run({.sample = 4, .gather = 1, .compute = 0.2, .kernels = 3, .copy = 0.2},
                 {.features = FeaturePlace::device});
  CHECK(run.bottleneck == "compute");
  REQUIRE_FALSE(run.advice.empty());
  CHECK(run.advice.size() <= 3);
  for (const Advice& advice : run.advice) CHECK(advice.changes_results());
}

TEST_CASE(
    "saturated cores blame the costliest stage, and the outlook counts the cores for a faster trainer") {
  const Case run({.cpus = 2, .sample = 2, .gather = 8, .compute = 40}, {});
  CHECK(run.bottleneck == "compute");
  const GpuOutlook outlook = gpu_outlook(run.outcome).value();
  CHECK(outlook.steps_per_second_per_core == doctest::Approx(100).epsilon(0.02));
  CHECK(outlook.cores_for_10x == 6);  // 10 ms a batch, for a step of 2.2 ms; and one for the trainer.
  CHECK(outlook.cores_for_50x == 24);
  CHECK(contains(outlook.text, "extrapolation"));
  CHECK(Case({.cpus = 2, .sample = 2, .gather = 30, .compute = 10}, {}).bottleneck == "gather");
}

}  // namespace gnntrain::testing
