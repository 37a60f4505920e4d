// Pushdown, resident features and the cache on a graph with several types.
#include <doctest/doctest.h>

#include "doctor/random_dataset.h"
#include "report/op_work.h"
#include "support/backends.h"
#include "support/log_capture.h"
#include "support/model_rig.h"
#include "support/numbers.h"
#include "support/training_run.h"

namespace gnntrain::testing {
namespace {

const Dataset& typed_dataset() {
  static const Dataset dataset =
      with_more_types(random_dataset({.nodes = 150, .edges = 1200, .dense_width = 12}));
  return dataset;
}

Experiment short_run(ModelType type) {
  Experiment experiment = small_experiment();
  experiment.model.type = type;
  experiment.train.epochs = 3;
  return experiment;
}

}  // namespace

// Features wider than the layer are encoded first unless they are pushed down, so the two orders can be
// compared.
TEST_CASE(
    "reducing before a type's encoder gives the outputs and gradients of encoding first, bias included") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::vector<NodeId> targets = {4, 149, 0, 7, 33};
  for (const ModelConfig& base : {ModelConfig{.type = ModelType::rgcn},
                                  {.type = ModelType::rgcn, .bases = 2},
                                  {.type = ModelType::sage},
                                  {.type = ModelType::sage, .aggregator = Reduction::sum}}) {
    for (const std::uint64_t layers : {1, 2}) {
      ModelConfig model = base;
      model.layers = layers;
      model.hidden = 3;
      model.activation = Activation::gelu;
      const auto results = [&](bool pushdown) {
        ModelRig rig(*cpu, typed_dataset(), model, {.hops = aggregating_first(layers), .pushdown = pushdown});
        CHECK(rig.training.plan()[layers - 1].shares == pushdown);
        rig.sample(targets, 2);
        const Network::Output output = rig.training.forward(rig.batch, 0, 1);
        const std::vector<float> factors = Numbers(1).floats(output.values.size());
        cpu->upload(std::as_bytes(std::span(factors)), output.gradient.data.as<std::byte>());
        rig.training.backward(rig.batch);
        return std::pair(rig.download(output.values), rig.parameters.gradients().download());
      };
      const auto encoded_first = results(false);
      const auto reduced_first = results(true);
      CHECK(worst_error(reduced_first.first, encoded_first.first) < 2e-5);
      CHECK(worst_error(reduced_first.second, encoded_first.second) < 2e-5);
    }
  }
}

TEST_CASE(
    "a typed graph is pushed down unasked, and only the type with learned vectors grows in the last hop") {
  const LogCapture quiet;
  for (const ModelType type : {ModelType::rgcn, ModelType::sage}) {
    Experiment experiment = short_run(type);
    const Run pushed(experiment, typed_dataset());
    const std::vector<std::vector<double>>& nodes = pushed.outcome.batch.nodes_by_type;
    CHECK(nodes[2][0] == nodes[1][0]);
    CHECK(nodes[2][1] == nodes[1][1]);
    CHECK(nodes[2][2] > nodes[1][2]);
    experiment.runtime.pushdown = false;
    const Run whole(experiment, typed_dataset());
    CHECK(whole.outcome.batch.nodes_by_type[2][0] > nodes[1][0]);
    CHECK((whole.model() == pushed.model()));
  }
}

TEST_CASE("the last hop is reduced once only if every relation takes all of it") {
  const LogCapture quiet;
  Experiment experiment = short_run(ModelType::rgcn);
  experiment.sampler.fanout = {3, std::nullopt};
  for (const bool limits_one : {false, true}) {
    if (limits_one) experiment.sampler.edge_types = {{"b", {{3, 1}}}};
    experiment.runtime.pushdown = true;
    const std::string pushed = Run(experiment, typed_dataset()).model();
    experiment.runtime.pushdown = false;
    CHECK((Run(experiment, typed_dataset()).model() == pushed));
  }
}

TEST_CASE("a GPU keeps a typed graph's features, or the most read rows of each type, and so is sent less" *
          uses_gpu()) {
  const LogCapture quiet;
  for_each_gpu([](Backend& backend) {
    const auto usage_with = [&](const RuntimeConfig& runtime) {
      Experiment experiment = short_run(ModelType::rgcn);
      experiment.train.epochs = 1;
      experiment.runtime = runtime;
      return Run(experiment, typed_dataset(), 2, &backend).outcome.usage;
    };
    const Usage travelling =
        usage_with({.features = FeaturePlace::host, .gpu_cache = CacheSize{}, .pushdown = false});
    const Usage cached = usage_with({.gpu_cache = CacheSize{50, true}});
    CHECK(cached.cache_reads > 0);
    CHECK(2 * cached.cache_misses < cached.cache_reads + 10);
    CHECK(cached.gpu.value().bytes_sent < travelling.gpu.value().bytes_sent);
    CHECK(usage_with({}).gpu.value().bytes_sent < cached.gpu.value().bytes_sent);
  });
}

TEST_CASE("the work of an op on a typed graph is that of its own type and relation") {
  const LogCapture quiet;
  const Run run(short_run(ModelType::rgcn), typed_dataset());
  const BatchShape& batch = run.outcome.batch;
  const OpLabel product = {.kind = OpLabel::Kind::linear, .level = 1, .type = 1, .in = 10, .out = 5};
  CHECK(work_of(product, batch).flops == doctest::Approx(2 * 2 * 50 * batch.nodes_by_type[1][1]));
  const OpLabel sum = {.kind = OpLabel::Kind::aggregate, .relation = 2, .source_type = 2, .out = 1};
  CHECK(work_of(sum, batch).bytes ==
        doctest::Approx(4 * (batch.edges_by_relation[0][2] + batch.nodes_by_type[0][0])));
  const std::vector<OpRow> rows = op_rows(run.outcome);
  const auto linear = std::ranges::find(rows, "layer 1 linear", &OpRow::name);
  REQUIRE(linear != rows.end());
  CHECK(linear->gflops.has_value());
}

}  // namespace gnntrain::testing
