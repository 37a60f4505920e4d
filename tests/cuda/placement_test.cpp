#include "experiment/placement.h"

#include <doctest/doctest.h>

#include "cuda/emulated.h"
#include "doctor/training_cases.h"
#include "experiment/batch_estimate.h"
#include "infer/exact_inference.h"
#include "report/stages.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/training_run.h"
#include "train/learner.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kNodes = 2000;
constexpr std::size_t kWidth = 64;
constexpr std::size_t kTableBytes = kNodes * kWidth * sizeof(float);

const Dataset& wide_dataset() {
  static const Dataset dataset = random_dataset({.nodes = kNodes, .edges = 60'000, .dense_width = kWidth});
  return dataset;
}

Experiment short_experiment(const RuntimeConfig& runtime = {}) {
  return {.model = {.hidden = 8},
          .sampler = {.fanout = {3, 4}},
          .train = {.max_steps = 4, .batch_size = 8, .eval_every = {EvalEvery::When::never}},
          .runtime = runtime};
}

// A GPU that has about `room` bytes to spare once the back end is open and the model has its share.
stand_in::Settings with_room(std::size_t room) {
  const GpuInfo idle = Emulated().backend->gpu().value();
  const std::size_t working =
      estimate_working_bytes(short_experiment(), *make_node_task({}, wide_dataset()), false);
  return {.device_bytes = idle.total_bytes - idle.free_bytes + (room + working) / 4 * 5};
}

RuntimeConfig resolved(const Experiment& experiment, std::size_t room) {
  const Emulated gpu(with_room(room));
  return Resolved(experiment, wide_dataset(), *gpu.backend).experiment.runtime;
}

}  // namespace

TEST_CASE("features go to the GPU if they fit, else to a cache if that sends less than pushdown") {
  const RuntimeConfig fits = resolved(short_experiment(), 2 * kTableBytes);
  CHECK(fits.features == FeaturePlace::device);
  CHECK(fits.pushdown == true);
  CHECK_FALSE(fits.has_cache());

  const RuntimeConfig nearly = resolved(short_experiment(), kTableBytes * 3 / 4);
  CHECK(nearly.features == FeaturePlace::host);
  CHECK(nearly.pushdown == false);
  CHECK(nearly.has_cache());

  const RuntimeConfig hardly = resolved(short_experiment(), kTableBytes / 10);
  CHECK(hardly.features == FeaturePlace::host);
  CHECK(hardly.pushdown == true);
  CHECK_FALSE(hardly.has_cache());

  CHECK(resolved(short_experiment({.pushdown = false}), kTableBytes / 10).has_cache());
  CHECK_FALSE(resolved(short_experiment({.pushdown = true}), kTableBytes * 3 / 4).has_cache());
}

TEST_CASE("a choice that was saved stands on a GPU with other memory") {
  const RuntimeConfig first = resolved(short_experiment(), kTableBytes * 3 / 4);
  const RuntimeConfig again = resolved(short_experiment(first), 100 * kTableBytes);
  CHECK(again.features == FeaturePlace::host);
  CHECK(again.gpu_cache.value().amount == first.gpu_cache.value().amount);
}

TEST_CASE("the GPU draws the outermost hop if the edges fit, with the very bits that the CPU's draws give") {
  const auto run_with = [](std::size_t room, const char* logged) {
    const Emulated gpu(with_room(room));
    const Run run(short_experiment(), wide_dataset(), 2, gpu.backend.get());
    CHECK_MESSAGE(contains(gpu.log.text(), logged), gpu.log.text());
    return std::tuple(run.model(), run.outcome.batch.edges, run.outcome.usage.gpu.value().bytes_sent);
  };
  const auto [gpu_model, gpu_edges, gpu_bytes] = run_with(10 * kTableBytes, "the CPU draws the inner hops");
  const auto [cpu_model, cpu_edges, cpu_bytes] = run_with(kTableBytes, "the edges stay on the host");
  CHECK((gpu_model == cpu_model));
  CHECK(gpu_edges == cpu_edges);
  CHECK(gpu_bytes < cpu_bytes);
}

TEST_CASE("a batch carries only the rows that the GPU lacks, in the type that they are stored in") {
  const auto usage_of = [](const RuntimeConfig& runtime, const Dataset& dataset) {
    const Emulated gpu;
    return Run(short_experiment(runtime), dataset, 2, gpu.backend.get()).outcome.usage;
  };
  const auto bytes = [](const Usage& usage) { return static_cast<double>(usage.gpu.value().bytes_sent); };
  const RuntimeConfig all_rows = {
      .features = FeaturePlace::host, .gpu_cache = CacheSize{}, .pushdown = false};
  const Usage plain = usage_of(all_rows, wide_dataset());
  const Usage cached = usage_of({.gpu_cache = CacheSize{70, true}}, wide_dataset());
  CHECK_FALSE(cache_hit_rate(plain));
  CHECK(cache_hit_rate(cached).value() > 0.6);
  CHECK(bytes(cached) / bytes(plain) == doctest::Approx(1 - cache_hit_rate(cached).value()).epsilon(0.1));
  CHECK(bytes(usage_of(all_rows, with_halves(wide_dataset()))) < 0.6 * bytes(plain));
  CHECK(bytes(usage_of({}, wide_dataset())) < 0.1 * bytes(plain));
}

TEST_CASE("evaluation keeps a layer's outputs on the host if they do not fit, with the same scores") {
  const Dataset dataset = random_dataset({.nodes = 12'000, .edges = 36'000, .dense_width = 2});
  const Experiment experiment = {.model = {.type = ModelType::gcn, .hidden = 16}};
  const auto logits_with = [&](std::size_t spare_bytes) {
    const GpuInfo idle = Emulated().backend->gpu().value();
    const Emulated gpu({.device_bytes = idle.total_bytes - idle.free_bytes + spare_bytes});
    Dataset many_classes = dataset;
    many_classes.classes.resize(20);
    ModelRig rig(*gpu.backend, many_classes, experiment.model, {.hops = aggregating_first(2)});
    return rig.infer(first_nodes(3000), {.rows = 256});
  };
  // One layer's outputs take over 500 KB.
  CHECK((logits_with(300'000) == logits_with(30'000'000)));
}

TEST_CASE("keeping hundreds of chunks of an evaluation takes few allocations, and changes no output") {
  const Dataset dataset = random_dataset({.nodes = 400, .edges = 1200, .dense_width = 2});
  const ModelConfig model = {.layers = 2, .hidden = 4};
  const Emulated gpu;
  Parameters parameters(*gpu.backend);
  Network network(inference_ops(model, shape_of(dataset), *gpu.backend, parameters));
  parameters.initialize(0);
  const EdgeWeighting weighting(dataset.graph, model.reduction());
  const FeatureGatherer gatherer(dataset.graph, dataset.features);
  ExactInference inference(*gpu.backend, network, {dataset.graph, weighting, gatherer}, first_nodes(400),
                           1 << 30, {.rows = 4});
  const auto outputs = [&] {
    DeviceArray<float> all(*gpu.backend);
    all.reset_exactly(400 * dataset.classes.size());
    inference.run([&](std::size_t first, ConstMatrix rows) {
      gpu.backend->run(Elementwise{rows, {}, {all.data() + first * rows.cols, rows.rows, rows.cols}});
    });
    return all.download();
  };
  const stand_in::Counters before = stand_in::counters();
  const std::vector<float> first = outputs();
  const stand_in::Counters after = stand_in::counters();
  CHECK(after.copies - before.copies > 200);
  CHECK(after.allocations - before.allocations < 25);
  CHECK(after.blocking_calls - before.blocking_calls < 25);
  CHECK((outputs() == first));
  CHECK(stand_in::counters().copies - after.copies == 1);
}

TEST_CASE("a third validation reduces no features that a GPU holds, and has the scores of the first") {
  std::size_t spared = 0;
  for (TrainingCase& training : training_cases()) {
    if (training.experiment.runtime.features != FeaturePlace::device) continue;
    for (const Precision precision : {Precision::fp32, Precision::bf16}) {
      INFO(training.name, precision == Precision::bf16 ? " in bfloat16" : "");
      training.experiment.train.precision = precision;
      const Emulated gpu;
      const Resolved chosen(training.experiment, training.dataset, *gpu.backend);
      Learner learner(chosen.experiment, *chosen.task, *gpu.backend);
      const Evaluator validate = chosen.task->validator(learner.scorer(), 1 << 30);
      std::vector<double> losses;
      const auto aggregations = [&] {
        const auto kernels = gpu.backend->list_kernels([&] { losses.push_back(validate().loss); });
        const auto found = std::ranges::find(kernels, "aggregate", &KernelUsage::name);
        return found == kernels.end() ? 0 : found->launches;
      };
      const std::uint64_t at_first = aggregations();
      CHECK(aggregations() == at_first);
      spared += aggregations() < at_first ? 1 : 0;
      CHECK(losses == std::vector(3, losses[0]));
    }
  }
  CHECK(spared >= 12);
}

TEST_CASE("the hottest rows are those that batches read, whatever their degree") {
  Dataset dataset = random_dataset({.nodes = 100});
  Edges edges;
  for (NodeId node = 0; node < 50; ++node) edges.insert(edges.end(), {{70, node}, {80, node}, {node, 90}});
  dataset.graph = plain_graph(100, edges);
  const HotRows hot = find_hot_rows(short_experiment(), *make_node_task({}, dataset),
                                    2 * dataset.features[0].dense.width * sizeof(float));
  CHECK(hot.nodes[0] == std::vector<NodeId>{70, 80});
  CHECK(hot.rows_read - hot.rows_missed == 2);
}

}  // namespace gnntrain::testing
