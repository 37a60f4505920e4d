#include "nn/model.h"

#include <fmt/core.h>

#include <cmath>

#include "base/error.h"
#include "nn/layers/typed.h"

namespace gnntrain {
namespace {

ValueId add_layer(OpList& list, ModelType type, const Layer& layer) {
  switch (type) {
    case ModelType::sage:
      return add_sage_layer(list, layer);
    case ModelType::gcn:
      return add_gcn_layer(list, layer);
    case ModelType::mlp:
      break;
  }
  return add_mlp_layer(list, layer);
}

// For each level, the types that have nodes at it.
std::vector<std::vector<bool>> types_by_level(const ModelShape& shape, std::size_t hops) {
  std::vector<std::vector<bool>> levels(hops + 1, std::vector<bool>(shape.inputs.size()));
  levels[0][shape.target] = true;
  for (std::size_t level = 0; level < hops; ++level) {
    levels[level + 1] = levels[level];
    for (const Relation& relation : shape.relations) {
      if (levels[level][relation.target_type]) levels[level + 1][relation.source_type] = true;
    }
  }
  return levels;
}

LayerInput add_input(OpList& list, const ModelConfig& config, const InputShape& shape, std::size_t level,
                     const TrainingOptions& options) {
  const std::uint32_t keep = keep_for_rate(config.input_dropout);
  LayerInput input = {.dense_width = shape.dense_width, .sparse_width = shape.sparse_width};
  if (shape.dense_width > 0) {
    const ValueId features =
        list.add_value(level, shape.dense_width, options.feature_gradient, Value::Source::features);
    input.dense = keep < kKeepAll ? add_feature_dropout(list, features, keep) : features;
  }
  if (shape.sparse_width > 0 && keep < kKeepAll) {
    add_bag_dropout(list, level, keep);
    input.sparse_is_dropped = true;
  }
  if (options.pushdown) {
    input.reduced = list.add_value(level - 1, shape.dense_width, false, Value::Source::reduced_features);
  }
  return input;
}

LayerInput add_encoder(OpList& list, const std::string& name, std::size_t level, const LayerInput& input,
                       std::size_t width) {
  const double bound = 1 / std::sqrt(static_cast<double>(input.width()));
  const Weight weight = list.parameters->matrix(name + ".weight", input.width(), width, bound);
  const Finish finish = {.bias = list.parameters->bias(name + ".bias", width, bound)};
  return {.dense = add_transform(list, level, input, weight, finish), .dense_width = width};
}

// What the first layer is given, for the types that it needs.
TypedInputs add_inputs(OpList& list, const ModelConfig& config, const ModelShape& shape, std::size_t level,
                       const std::vector<bool>& needed, const TrainingOptions& options) {
  TypedInputs inputs(shape.inputs.size());
  for (std::size_t type = 0; type < inputs.size(); ++type) {
    if (!needed[type]) continue;
    list.scope = {.type = type};
    LayerInput& input = inputs[type] = add_input(list, config, shape.inputs[type], level, options);
    if (inputs.size() > 1) {
      input = add_encoder(list, "encoders." + shape.inputs[type].name, level, input, config.hidden);
    } else if (!list.training && level > 0 && !input.reduced && input.dense && input.sparse_width == 0 &&
               list.values[*input.dense].source == Value::Source::features) {
      // No chunk carries all the features that its edges lead to.
      input.dense = add_sum(list, level, {*input.dense}, {});
    }
  }
  return inputs;
}

// Only the first `layers` layers are added.
OpList add_model(OpList list, const ModelConfig& config, const ModelShape& shape, std::size_t layers,
                 const TrainingOptions& options) {
  require(!options.pushdown || (can_push_down(config, shape) && !options.feature_gradient),
          "this model cannot be pushed down");
  const std::size_t hops = std::min(config.hops(), layers);
  const std::vector<std::vector<bool>> needed = types_by_level(shape, hops);
  TypedInputs inputs = add_inputs(list, config, shape, hops, needed[hops], options);
  const auto add_one = [&](const Layer& layer) { return add_layer(list, config.type, layer); };
  for (std::size_t index = 0; index < layers; ++index) {
    list.layer = index + 1;
    Layer layer = {.index = index, .name = fmt::format("convs.{}", index), .width = shape.outputs};
    if (hops > 0) {
      layer.level = hops - 1 - index;
      layer.hop = options.hops.at(layer.level);
    }
    if (index + 1 < config.layers) {
      layer.width = config.hidden;
      layer.finish = {.activation = config.activation,
                      .keep = keep_for_rate(config.dropout),
                      .dropout_layer = low_word(index + 1)};
    }
    TypedInputs outputs(inputs.size());
    for (std::size_t type = 0; type < inputs.size(); ++type) {
      if (!needed[layer.level][type]) continue;
      list.scope = {.type = type};
      layer.input = layer.own = inputs[type];
      const bool is_plain = shape.is_plain() || hops == 0;
      outputs[type] = {
          .dense = is_plain ? add_one(layer) : add_for_each_relation(list, shape, inputs, layer, add_one),
          .dense_width = layer.width};
    }
    inputs = std::move(outputs);
  }
  require(inputs[shape.target].dense == list.values.size() - 1, "a model's output must be its last value");
  return list;
}

}  // namespace

bool can_push_down(const ModelConfig& config, const ModelShape& shape) {
  return config.hops() > 0 && shape.is_plain() && shape.inputs[0].sparse_width == 0 &&
         shape.inputs[0].embedding == 0 && config.input_dropout == 0;
}

OpList training_ops(const ModelConfig& config, const ModelShape& shape, const TrainingOptions& options,
                    Backend& backend, Parameters& parameters) {
  return add_model({.backend = &backend, .parameters = &parameters, .training = true}, config, shape,
                   config.layers, options);
}

// The order of ops follows the widths alone, so a node's output has the same bits whoever is asked about
// with it. Dense features are pushed down where they can be, since otherwise they must be copied whole.
OpList inference_ops(ModelConfig config, const ModelShape& shape, Backend& backend, Parameters& parameters,
                     ModelOutput output) {
  config.dropout = config.input_dropout = 0;
  const TrainingOptions options = {.hops = std::vector<HopShape>(config.hops()),
                                   .pushdown = can_push_down(config, shape)};
  const bool stops_short = output == ModelOutput::embeddings && config.layers > 1;
  return add_model({.backend = &backend, .parameters = &parameters}, config, shape,
                   config.layers - (stops_short ? 1 : 0), options);
}

}  // namespace gnntrain
