// Finite differences through whole models, which between them hold every op in every position.
#include <limits>

#include "support/backends.h"
#include "support/graphs.h"
#include "support/model_rig.h"
#include "support/numbers.h"
#include "task/training_loss.h"

namespace gnntrain::testing {
namespace {

// The same step draws the same dropout, so this is a plain function of the weights.
double loss_at(ModelRig& rig, const Tensors& weights) {
  rig.parameters.values().upload(rig.parameters.flatten(weights));
  TrainingLoss loss(rig.backend);
  loss.add(rig.training.forward(rig.batch, 5, 1), rig.batch, 1);
  return loss.totals().loss / static_cast<double>(loss.totals().rows);
}

// Moves each tensor by random amounts, with the signs of its gradient so that the change stands well clear
// of rounding. `step` is the change in loss aimed at.
void check_gradients(ModelRig& rig, double step, double tolerance) {
  rig.sample(std::vector<NodeId>{3, 0, 39, 3, 11, 25, 8}, 3);
  Numbers numbers(2);
  Tensors weights = rig.parameters.name(rig.parameters.values().download());
  for (auto& [name, tensor] : weights) {
    // Biases that start at zero would put a node without input right on ReLU's kink.
    if (tensor.shape.size() == 1) tensor.values = numbers.floats(tensor.shape[0]);
  }
  loss_at(rig, weights);
  rig.training.backward(rig.batch);
  for (const auto& entry : rig.parameters.name(rig.parameters.gradients().download())) {
    INFO(entry.first);
    const auto& gradient = std::get<std::vector<float>>(entry.second.values);
    std::vector<float> direction = numbers.floats(gradient.size());
    double slope = 0;
    for (std::size_t at = 0; at < gradient.size(); ++at) {
      direction[at] = std::copysign(direction[at], gradient[at]);
      slope += direction[at] * gradient[at];
    }
    REQUIRE(slope > 0);
    const auto moved = [&](double sign) {
      Tensors other = weights;
      auto& values = std::get<std::vector<float>>(other[entry.first].values);
      for (std::size_t at = 0; at < values.size(); ++at)
        values[at] += static_cast<float>(sign * step / slope * direction[at]);
      return loss_at(rig, other);
    };
    CHECK(std::abs((moved(1) - moved(-1)) / (2 * step) - 1) < tolerance);
  }
}

// Attention and the largest neighbour have kinks under any activation, and some of their tensors hardly move
// the loss at all. So here the size of the move is fixed, and the loss's own rounding is allowed for.
void check_small_moves(ModelRig& rig) {
  constexpr float kMove = 2e-4F;
  rig.sample(std::vector<NodeId>{3, 0, 39, 3, 11, 25, 8}, 3);
  const Tensors weights = rig.parameters.name(rig.parameters.values().download());
  const double rounding = 2 * std::numeric_limits<float>::epsilon() * loss_at(rig, weights);
  rig.training.backward(rig.batch);
  for (const auto& entry : rig.parameters.name(rig.parameters.gradients().download())) {
    INFO(entry.first);
    const auto& gradient = std::get<std::vector<float>>(entry.second.values);
    const auto moved = [&](float move) {
      Tensors other = weights;
      auto& values = std::get<std::vector<float>>(other[entry.first].values);
      for (std::size_t at = 0; at < values.size(); ++at) values[at] += gradient[at] < 0 ? -move : move;
      return loss_at(rig, other);
    };
    double expected = 0;
    for (const float slope : gradient) expected += 2 * kMove * std::abs(slope);
    CHECK(std::abs(moved(kMove) - moved(-kMove) - expected) < 2e-2 * expected + rounding);
  }
}

void check_model(Backend& backend, const DatasetShape& shape, ModelConfig config) {
  const std::size_t hops = config.hops();
  // ReLU needs a step so small that few units cross the kink, at which rounding weighs more.
  const auto [step, tolerance] =
      config.activation == Activation::relu ? std::pair(5e-5, 2e-2) : std::pair(1e-3, 2e-3);
  if (can_push_down(config, {{{"node", 0, shape.dense_width, shape.sparse_width}}, {Relation()}})) {
    ModelRig rig(backend, random_dataset(shape), config, {.hops = aggregating_first(hops), .pushdown = true});
    check_gradients(rig, step, tolerance);
  }
  config.input_dropout = 0.2;
  for (const std::vector<HopShape>& order : {aggregating_first(hops), transforming_first(hops)}) {
    ModelRig rig(backend, random_dataset(shape), config, {.hops = order});
    check_gradients(rig, step, tolerance);
  }
}

}  // namespace

TEST_CASE("gradients match finite differences, at odd widths and with dropout" * uses_gpu()) {
  for_each_backend([](Backend& backend) {
    for (const ModelType type : {ModelType::sage, ModelType::gcn, ModelType::mlp}) {
      for (const DatasetShape& shape : {DatasetShape{.dense_width = 13, .classes = 5},
                                        {.dense_width = 0, .sparse_width = 21},
                                        {.dense_width = 3, .sparse_width = 9, .classes = 17}}) {
        for (const auto& each :
             {std::pair(Activation::relu, 19U), {Activation::elu, 67U}, {Activation::gelu, 7U}}) {
          INFO("model ", static_cast<int>(type), ", dense width ", shape.dense_width, ", hidden ",
               each.second);
          check_model(
              backend, shape,
              {.type = type, .layers = 3, .hidden = each.second, .activation = each.first, .dropout = 0.3});
        }
      }
    }
  });
}

TEST_CASE("every model's gradients match finite differences") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const NamedModel& model : model_variants({.hidden = 15,
                                 .activation = Activation::gelu,
                                 .dropout = 0.3,
                                 .input_dropout = 0.2,
                                 .attention_dropout = 0.2})) {
    for (const DatasetShape& shape :
         {DatasetShape{.dense_width = 13, .classes = 5}, {.dense_width = 3, .sparse_width = 9}}) {
      for (const std::vector<HopShape>& order : {aggregating_first(2), transforming_first(2)}) {
        INFO(model.name, ", dense width ", shape.dense_width);
        ModelRig rig(*backend, random_dataset(shape), model.config, {.hops = order});
        check_small_moves(rig);
      }
    }
  }
}

TEST_CASE("they match with features on the edges too, dense or sparse, and on a typed graph") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  for (const NamedModel& model : model_variants(
           {.hidden = 15, .activation = Activation::gelu, .dropout = 0.3, .attention_dropout = 0.2})) {
    for (const auto& [dense, sparse] : {std::pair{3U, 0U}, {0U, 7U}, {2U, 5U}}) {
      INFO(model.name, ", edge widths ", dense, " and ", sparse);
      Dataset dataset = random_dataset({.dense_width = 13, .sparse_width = dense == 0 ? 9U : 0U});
      if (dense == 2 && model.config.type != ModelType::gcn) dataset = with_more_types(dataset);
      ModelRig rig(*backend, with_edge_features(dataset, dense, sparse), model.config,
                   {.hops = dense == 3 ? aggregating_first(2) : transforming_first(2)});
      check_small_moves(rig);
    }
  }
}

}  // namespace gnntrain::testing
