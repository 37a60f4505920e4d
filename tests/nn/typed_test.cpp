// Models on a graph with several types, against their own values and finite differences.
#include <numeric>

#include "experiment/settings_checks.h"
#include "nn/ops/ops.h"
#include "sample/neighbor_sampler.h"
#include "sample/pack.h"
#include "support/backends.h"
#include "support/errors.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kTarget = 1;

// Type 0 has only learned vectors, the target every kind of input, and type 2 features but no edge that leads
// to it. One relation is empty, and the target's last node has no edges.
Dataset typed_dataset() {
  Dataset dataset = random_dataset({.nodes = 20, .dense_width = 3, .sparse_width = 4});
  dataset.features = {{.embedding = 5}, dataset.features[0], random_dataset({.nodes = 6}).features[0]};
  dataset.features[kTarget].embedding = 2;
  dataset.labelled_type = kTarget;
  const std::vector<NodeType> types = {{"a", 9}, {"b", 20}, {"c", 6}};
  const std::vector<Relation> relations = {
      {"ab", 0, 1}, {"ba", 1, 0}, {"bb", 1, 1}, {"ca", 2, 0}, {"cb", 2, 1}};
  Numbers numbers(4);
  std::vector<EdgeList> lists(relations.size());
  for (std::size_t index = 0; index + 1 < relations.size(); ++index) {
    for (int edge = 0; edge < 35; ++edge) {
      lists[index].sources.push_back(numbers.below(types[relations[index].source_type].count - 1));
      lists[index].targets.push_back(numbers.below(types[relations[index].target_type].count - 1));
    }
  }
  dataset.graph = build_graph(types, relations, lists);
  return dataset;
}

std::vector<NamedModel> typed_models() {
  const ModelConfig base = {.layers = 3, .hidden = 6, .activation = Activation::gelu, .dropout = 0};
  std::vector<NamedModel> models = model_variants(base);
  std::erase_if(models, [](const NamedModel& model) {
    return model.config.type == ModelType::gcn || model.config.norm == Norm::batch;
  });
  ModelConfig mixed = base;
  mixed.type = ModelType::rgcn;
  mixed.bases = 2;
  models.push_back({"rgcn with bases", mixed});
  return models;
}

// The outputs times fixed factors, whose gradient it leaves in the parameters.
double probe(ModelRig& rig, const std::vector<float>& weights) {
  rig.parameters.values().write(0, weights);
  const Network::Output output = rig.training.forward(rig.batch, 0, 1);
  const std::vector<float> factors = Numbers(1).floats(output.values.size());
  const std::vector<float> values = rig.download(output.values);
  rig.backend.upload(std::as_bytes(std::span(factors)), output.gradient.data.as<std::byte>());
  rig.training.backward(rig.batch);
  return std::inner_product(values.begin(), values.end(), factors.begin(), 0.0);
}

// Holds the gradient of each tensor against a finite difference, on the rig's batch.
void check_slopes(ModelRig& rig) {
  const std::vector<float> weights = rig.parameters.values().download();
  probe(rig, weights);
  for (const auto& entry : rig.parameters.name(rig.parameters.gradients().download())) {
    INFO(entry.first);
    Tensors step = rig.parameters.name(std::vector<float>(weights.size()));
    const auto& gradient = std::get<std::vector<float>>(entry.second.values);
    auto& direction = std::get<std::vector<float>>(step[entry.first].values);
    for (std::size_t at = 0; at < gradient.size(); ++at) direction[at] = std::copysign(1.0F, gradient[at]);
    const double slope = std::inner_product(direction.begin(), direction.end(), gradient.begin(), 0.0);
    constexpr float kStep = 2e-4F;
    const auto moved = [&](float amount) {
      std::vector<float> other = rig.parameters.flatten(step);
      for (std::size_t at = 0; at < other.size(); ++at) other[at] = weights[at] + amount * other[at];
      return probe(rig, other);
    };
    CHECK(std::abs((moved(kStep) - moved(-kStep)) / (2 * kStep) - slope) < 0.02 * slope + 0.01);
  }
}

}  // namespace

TEST_CASE(
    "on a typed graph, a batch with every neighbour gives what exact inference does, on every back end" *
    uses_gpu()) {
  const std::vector<NodeId> targets = {4, 19, 0, 7};
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  for (const NamedModel& model : typed_models()) {
    INFO(model.name);
    ModelRig reference(*cpu, typed_dataset(), model.config, {.hops = transforming_first(3)});
    const std::vector<float> exact = reference.infer(targets, {.rows = 3});
    const std::vector<float> weights = reference.parameters.values().download();
    reference.sample(targets);
    probe(reference, weights);
    for_each_backend([&](Backend& backend) {
      ModelRig rig(backend, typed_dataset(), model.config, {.hops = aggregating_first(3)});
      // The node without edges leaves the other types without a row, and no gradient may outlast its step.
      for (const std::vector<NodeId>& earlier : {std::vector<NodeId>{1, 2, 3}, {19}}) {
        rig.sample(earlier);
        CHECK(std::isfinite(probe(rig, weights)));
      }
      ModelRig fresh(*cpu, typed_dataset(), model.config, {.hops = aggregating_first(3)});
      fresh.sample(std::vector<NodeId>{19});
      probe(fresh, weights);
      CHECK(worst_error(rig.parameters.gradients().download(), fresh.parameters.gradients().download()) <
            2e-5);

      rig.sample(targets);
      CHECK(worst_error(rig.download(rig.training.forward(rig.batch, 0, 1).values), exact) < 2e-5);
      CHECK(worst_error(rig.infer(targets), exact) < 2e-5);
      probe(rig, weights);
      CHECK(worst_error(rig.parameters.gradients().download(), reference.parameters.gradients().download()) <
            2e-5);
    });
  }
}

TEST_CASE("on a typed graph, gradients match finite differences") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  for (const NamedModel& model : typed_models()) {
    ModelRig rig(*cpu, typed_dataset(), model.config, {.hops = aggregating_first(3)});
    rig.sample(std::vector<NodeId>{4, 19, 0, 7, 11}, 2);
    INFO(model.name);
    check_slopes(rig);
  }
}

TEST_CASE("learned vectors beside sparse features get the gradient of every relation of their one type") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  Dataset dataset = random_dataset({.nodes = 6, .dense_width = 3, .sparse_width = 4});
  dataset.features[0].embedding = 2;
  std::vector<EdgeList> lists(2);
  lists[0] = edge_list({{2, 0}, {3, 1}});
  lists[1] = edge_list({{4, 0}, {5, 1}});
  dataset.graph = build_graph({{"node", 6}}, {{"a", 0, 0}, {"b", 0, 0}}, lists);
  for (NamedModel& model : typed_models()) {
    INFO(model.name);
    model.config.layers = 1;
    ModelRig rig(*cpu, dataset, model.config, {.hops = aggregating_first(1)});
    rig.sample(first_nodes(2));
    check_slopes(rig);
  }
}

TEST_CASE("a weight that the types beside the target share gets the gradient of each") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const Dataset dataset = typed_dataset();
  ModelShape shape = shape_of(dataset);
  shape.vector_types = {0, 1, 2};
  // An example is the sum of one node of each type.
  shape.add_head = [](OpList& list, const ModelConfig& /*config*/, const ModelShape& /*shape*/) {
    list.scope = {.type = kTarget};
    return add_sum(list, 0, list.outputs, {});
  };
  for (const auto& [type, residual] :
       {std::pair{ModelType::sage, true}, {ModelType::mlp, true}, {ModelType::mlp, false}}) {
    const ModelConfig config = {
        .type = type, .hidden = 6, .activation = Activation::gelu, .residual = residual, .dropout = 0};
    const TrainingOptions options = {.hops = aggregating_first(2)};
    ModelRig rig(*cpu, dataset, config, options);
    rig.parameters = Parameters(*cpu);
    rig.training = Network(training_ops(config, shape, options, *cpu, rig.parameters));
    rig.parameters.initialize(1);
    REQUIRE(rig.parameters.shapes().contains(residual ? "source_head.weight" : "source_lins.0.weight"));

    const BatchPlan& plan = rig.training.plan();
    NeighborSampler sampler({&rig.dataset.graph, &rig.weighting, {.fanout = {2}}, plan});
    sampler.begin();
    for (const std::size_t each : shape.vector_types) {
      std::vector<NodeId> nodes = first_nodes(4);
      sampler.add_targets(each, nodes, {});
    }
    const Neighborhood& drawn = sampler.draw(0);
    pack_structure(rig.dataset.graph, plan, drawn, rig.batch);
    Array<float> scratch;
    rig.gatherer.gather(plan, drawn, rig.batch, scratch);
    rig.batch.buffer.send();
    check_slopes(rig);
  }
}

TEST_CASE("learned vectors start normal, with a deviation of 0.1") {
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  Dataset dataset = random_dataset({.nodes = 2000});
  dataset.features[0].embedding = 10;
  ModelRig rig(*cpu, dataset, {}, {.hops = aggregating_first(2)});
  const Tensor table = rig.parameters.name(rig.parameters.values().download()).at("embedding.weight");
  CHECK(table.shape == std::vector<std::size_t>{2000, 10});
  std::array<double, 5> moments = {};
  for (const float value : std::get<std::vector<float>>(table.values)) {
    for (std::size_t power = 0; power < moments.size(); ++power)
      moments[power] += std::pow(10.0 * value, power) / 20'000;
  }
  CHECK(std::abs(moments[1]) < 0.03);
  CHECK(std::abs(moments[2] - 1) < 0.04);
  CHECK(std::abs(moments[4] - 3) < 0.3);
}

TEST_CASE("a model or a fan-out that does not fit the graph's types is refused") {
  Dataset dataset = typed_dataset();
  const auto error = [&](const Experiment& experiment) {
    return error_text<ConfigError>([&] { check_graph(experiment, dataset); });
  };
  CHECK(contains(error({.model = {.type = ModelType::gcn}}), "gcn needs a graph with one type"));
  CHECK(contains(error({.sampler = {.edge_types = {{"ac", {}}}}}), "choose from ab, ba, bb, ca, cb"));
  dataset.labelled_type = 2;
  CHECK(contains(error({}), "no edge type leads to c"));
}

TEST_CASE("each relation has its own fan-out") {
  const Dataset dataset = typed_dataset();
  const EdgeWeighting weighting(dataset.graph, Reduction::mean);
  NeighborSampler sampler(
      {&dataset.graph, &weighting, {.fanout = {1}, .edge_types = {{"bb", {{Fanout()}}}}}, BatchPlan(2)});
  const Neighborhood& drawn = sampler.sample(kTarget, first_nodes(20), 0);
  CHECK(drawn.hops[0][0].drawn < 20);
  CHECK(drawn.hops[0][2].drawn == 35);
}

}  // namespace gnntrain::testing
