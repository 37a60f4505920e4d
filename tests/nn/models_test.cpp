// What must hold for every model.
#include <set>

#include "experiment/experiment.h"
#include "nn/optimizer.h"
#include "support/backends.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/numbers.h"

namespace gnntrain::testing {
namespace {

const std::vector<float>& floats_of(const Tensor& tensor) {
  return std::get<std::vector<float>>(tensor.values);
}

Tensors weights_of(ModelRig& rig) { return rig.parameters.name(rig.parameters.values().download()); }

// A step in which the gradient of the output is arbitrary. Returns the output.
std::vector<float> forward_and_back(ModelRig& rig, std::uint64_t step = 1) {
  const Network::Output output = rig.training.forward(rig.batch, 0, step);
  const std::vector<float> gradient = Numbers(step).floats(output.values.size());
  rig.backend.upload(std::as_bytes(std::span(gradient)), output.gradient.data.as<std::byte>());
  rig.training.backward(rig.batch);
  return rig.download(output.values);
}

Dataset with_other_features(Dataset dataset, NodeId node) {
  DenseFeatures& dense = dataset.features[0].dense;
  std::vector<float> values(dense.floats.begin(), dense.floats.end());
  for (std::size_t col = 0; col < dense.width; ++col)
    values[node * dense.width + col] += 1 + static_cast<float>(col);
  dense.floats = shared(values);
  return dataset;
}

}  // namespace

TEST_CASE("nodes without edges give finite outputs and gradients" * uses_gpu()) {
  Dataset dataset = random_dataset({});
  dataset.graph = plain_graph(40, {{1, 2}});
  const auto finite = [](const std::vector<float>& values) { return worst_error(values, values) == 0; };
  for_each_backend([&](Backend& backend) {
    for (const NamedModel& model : model_variants({.hidden = 6, .attention_dropout = 0.2})) {
      for (const TrainingOptions& options :
           {TrainingOptions{aggregating_first(2)}, {transforming_first(2)}, {aggregating_first(2), true}}) {
        if (options.pushdown && !can_push_down(model.config, shape_of(dataset))) continue;
        for (const std::vector<NodeId>& targets : {std::vector<NodeId>{0}, {1, 2}}) {
          INFO(model.name);
          ModelRig rig(backend, dataset, model.config, options);
          rig.sample(targets, 5);
          CHECK(finite(forward_and_back(rig)));
          CHECK(finite(rig.parameters.gradients().download()));
          CHECK(finite(rig.infer(targets)));
        }
      }
    }
  });
}

TEST_CASE("along the only edge, the target hears from the source and the source hears nothing") {
  constexpr NodeId kSource = 1;
  constexpr NodeId kTarget = 2;
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Dataset dataset = random_dataset({});
  dataset.graph = plain_graph(40, {{kSource, kTarget}});
  for (const NamedModel& model :
       model_variants({.layers = 1, .hidden = 12, .activation = Activation::elu, .dropout = 0})) {
    INFO(model.name);
    const auto outputs = [&](const Dataset& data, NodeId node) {
      ModelRig rig(*backend, data, model.config, {.hops = aggregating_first(1)});
      rig.sample(std::vector{node}, 5);
      return std::pair(forward_and_back(rig), rig.infer(std::vector{node}));
    };
    CHECK((outputs(with_other_features(dataset, kTarget), kSource) == outputs(dataset, kSource)));
    // Without self loops, GCN gives no weight to a source that has no in-edge.
    const bool hears = model.config.hops() > 0 && model.config.reduction() != Reduction::symmetric;
    const auto before = outputs(dataset, kTarget);
    const auto after = outputs(with_other_features(dataset, kSource), kTarget);
    CHECK((after.first != before.first) == hears);
    CHECK((after.second != before.second) == hears);
  }
}

TEST_CASE("only a first layer that sums or averages is pushed down") {
  std::set<std::string> pushed;
  for (const NamedModel& model : model_variants({})) {
    if (can_push_down(model.config, shape_of(random_dataset({})))) pushed.insert(model.name);
  }
  for (const char* name : {"sage", "sage, layer norm", "gcn", "gin"}) CHECK(pushed.contains(name));
  for (const char* name : {"sage, max", "gin, residual", "gat", "gatv2", "mlp"})
    CHECK(!pushed.contains(name));
}

TEST_CASE("attention dropout drops the share that was asked for") {
  constexpr std::size_t kDraws = 100'000;
  for (const double rate : {0.05, 0.6}) {
    double kept = 0;
    for (std::size_t number = 0; number < kDraws; ++number) {
      kept += keeps_attention(attention_draw({1, 2}, 3, number)[number % kDecisionsInDraw / 2], number,
                              keep_for_rate(rate))
                  ? 1
                  : 0;
    }
    CHECK(std::abs(1 - kept / kDraws - rate) < 4 * std::sqrt(rate * (1 - rate) / kDraws));
  }
}

TEST_CASE("a residual model is an encoder, blocks of h + activation(layer(norm(h))), a norm and a head") {
  using Row = std::vector<double>;
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  ModelRig rig(*backend, random_dataset({}),
               {.type = ModelType::mlp, .hidden = 6, .norm = Norm::layer, .residual = true}, {});
  Tensors weights = weights_of(rig);
  Numbers numbers(1);
  for (auto& entry : weights) entry.second.values = numbers.floats(floats_of(entry.second).size());
  rig.parameters.values().upload(rig.parameters.flatten(weights));

  const auto linear = [&](const std::string& name, const Row& x) {
    const std::vector<float>& bias = floats_of(weights.at(name + ".bias"));
    const std::vector<float>& weight = floats_of(weights.at(name + ".weight"));
    Row y(bias.begin(), bias.end());
    for (std::size_t at = 0; at < weight.size(); ++at) y[at / x.size()] += weight[at] * x[at % x.size()];
    return y;
  };
  const auto norm = [&](const std::string& name, Row x) {
    double mean = 0;
    double square = 0;
    for (const double value : x) {
      mean += value / static_cast<double>(x.size());
      square += value * value / static_cast<double>(x.size());
    }
    for (std::size_t col = 0; col < x.size(); ++col) {
      x[col] = (x[col] - mean) / std::sqrt(square - mean * mean + 1e-5) *
                   floats_of(weights.at(name + ".weight"))[col] +
               floats_of(weights.at(name + ".bias"))[col];
    }
    return x;
  };
  const DenseFeatures& dense = rig.dataset.features[0].dense;
  Row h = linear("encoder", Row(dense.floats.data(), dense.floats.data() + dense.width));
  for (const std::string block : {"0", "1"}) {
    const Row change = linear("lins." + block, norm("norms." + block, h));
    for (std::size_t col = 0; col < h.size(); ++col) h[col] += std::max(change[col], 0.0);
  }
  CHECK(worst_error(rig.infer(first_nodes(1)), linear("head", norm("norms.2", h))) < 2e-5);
}

TEST_CASE(
    "batch norm's running statistics follow the batches, whatever the optimizer does, and serve evaluation" *
    uses_gpu()) {
  for_each_backend([](Backend& backend) {
    ModelRig rig(backend, random_dataset({.nodes = 400}),
                 {.type = ModelType::mlp, .hidden = 6, .norm = Norm::batch, .dropout = 0}, {});
    const auto statistics = [&] {
      const Tensors weights = weights_of(rig);
      return std::pair(floats_of(weights.at("norms.0.module.running_mean")),
                       floats_of(weights.at("norms.0.module.running_var")));
    };
    CHECK(rig.parameters.count() == 6 * 6 + 2 * 6 + 7 * 3);
    CHECK((statistics() == std::pair(std::vector(6, 0.0F), std::vector(6, 1.0F))));
    rig.sample(first_nodes(400));
    std::vector<float> output = forward_and_back(rig);
    CHECK(worst_error(rig.infer(first_nodes(400)), output) > 0.1);
    for (std::uint64_t step = 2; step < 90; ++step) rig.training.forward(rig.batch, 0, step);
    // The running variance is the unbiased one.
    CHECK(worst_error(rig.infer(first_nodes(400)), output) < 3e-3);

    const auto before = statistics();
    Optimizer(backend, rig.parameters, {OptimizerType::adamw, 0.1, 0.5}).step();
    CHECK((statistics() == before));
    CHECK((floats_of(weights_of(rig).at("norms.0.module.weight")) != std::vector(6, 1.0F)));
  });
}

}  // namespace gnntrain::testing
