#include <doctest/doctest.h>

#include "compute/cpu/cpu_backend.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

constexpr std::size_t kNodes = 200;
constexpr std::size_t kClasses = 3;

template <class Test>
void for_each_model(const Test& test, bool with_batch_norm = true) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const NamedModel& model : model_variants({.layers = 3, .hidden = 9, .dropout = 0})) {
    if (model.config.norm == Norm::batch && !with_batch_norm) continue;
    for (const auto& widths : {std::pair(5U, 0U), {0U, 11U}, {4U, 7U}}) {
      INFO(model.name, ", dense width ", widths.first);
      ModelRig rig(*backend, random_dataset({kNodes, 500, widths.first, widths.second, kClasses}),
                   model.config, {.hops = aggregating_first(3)});
      test(rig);
    }
  }
}

std::vector<float> rows_of(const std::vector<float>& outputs, const std::vector<NodeId>& nodes) {
  std::vector<float> rows;
  for (const NodeId node : nodes)
    rows.insert(rows.end(), &outputs[node * kClasses], &outputs[node * kClasses] + kClasses);
  return rows;
}

}  // namespace

TEST_CASE("at full fan-out, a mini-batch of any size gives the outputs of the whole graph") {
  for_each_model(
      [](ModelRig& rig) {
        const std::vector<float> whole = rig.infer(first_nodes(kNodes));
        for (const std::vector<NodeId>& targets :
             {std::vector<NodeId>{17}, {5, 0, 199, 5}, first_nodes(64)}) {
          rig.sample(targets);
          CHECK(worst_error(rig.download(rig.training.forward(rig.batch, 0, 1).values),
                            rows_of(whole, targets)) < 2e-6);
        }
      },
      false);
}

TEST_CASE("a node's exact output has the same bits whatever the other targets and the chunks") {
  for_each_model([](ModelRig& rig) {
    const std::vector<float> whole = rig.infer(first_nodes(kNodes));
    const std::vector<NodeId> few = {150, 0, 199, 7, 150};
    CHECK((rig.infer(few) == rows_of(whole, few)));
    CHECK((rig.infer(first_nodes(kNodes), {.rows = 7, .edges = 12}) == whole));
  });
}

TEST_CASE("reducing every node's neighbours ahead of time changes no bit") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const ModelType type : {ModelType::sage, ModelType::gcn}) {
    ModelRig rig(*backend, random_dataset({.nodes = 9000, .edges = 40'000}), {.type = type, .hidden = 8},
                 {.hops = aggregating_first(2), .pushdown = true});
    const auto outputs = [&] {
      rig.sample(std::vector<NodeId>{0, 8500, 8999});
      return std::pair(rig.download(rig.training.forward(rig.batch, 0, 1).values),
                       rig.infer(first_nodes(9000)));
    };
    const auto on_demand = outputs();
    rig.gatherer.reduce_all(rig.weighting);
    CHECK((outputs() == on_demand));
  }
}

TEST_CASE("kept chunks serve later runs with new weights") {
  for_each_model([](ModelRig& rig) {
    const std::vector<NodeId> targets = first_nodes(50);
    ExactInference inference(rig.backend, rig.inference, {rig.dataset.graph, rig.weighting, rig.gatherer},
                             targets, 3000, {.rows = 16});
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      rig.parameters.initialize(seed);
      std::vector<float> outputs(targets.size() * kClasses);
      inference.run([&](std::size_t first, ConstMatrix chunk) {
        const std::vector<float> values = rig.download(chunk);
        std::copy(values.begin(), values.end(), &outputs[first * kClasses]);
      });
      CHECK((outputs == rig.infer(targets)));
    }
  });
}

TEST_CASE("float16 features give the outputs of their rounded values") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const std::size_t width : {1U, 7U, 75U}) {
    Dataset rounded = random_dataset({.dense_width = width});
    Dataset halved = rounded;
    std::vector<float> floats;
    std::vector<Half> halves;
    for (const float value : rounded.features[0].dense.floats)
      floats.push_back(to_float(halves.emplace_back(to_half(value))));
    rounded.features[0].dense = {.width = width, .floats = shared(floats)};
    halved.features[0].dense = {.width = width, .halves = shared(halves)};
    const auto outputs = [&](const Dataset& dataset) {
      return ModelRig(*backend, dataset, {}, {.hops = aggregating_first(2)}).infer(first_nodes(40));
    };
    CHECK((outputs(halved) == outputs(rounded)));
  }
}

}  // namespace gnntrain::testing
