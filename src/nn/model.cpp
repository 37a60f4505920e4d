#include "nn/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "nn/layers/typed.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

// For each level, the types that have nodes at it.
std::vector<std::vector<bool>> types_by_level(const ModelShape& shape, std::size_t hops) {
  std::vector<std::vector<bool>> levels(hops + 1, std::vector<bool>(shape.inputs.size()));
  levels[0][shape.target] = true;
  for (const std::size_t type : shape.vector_types) levels[0][type] = true;
  for (std::size_t level = 0; level < hops; ++level) {
    levels[level + 1] = levels[level];
    for (const Relation& relation : shape.relations) {
      if (levels[level][relation.target_type]) levels[level + 1][relation.source_type] = true;
    }
  }
  return levels;
}

// Whether each message mixes a source's row with its edge's features, so that the row must be dense.
bool mixes_messages(const ModelConfig& config, const ModelShape& shape) {
  return !shape.edges.empty() && layer_type(config).takes_edge_features && !layer_type(config).attends;
}

// Whether several types beside the target, which is always needed, share the weights for sources.
bool has_many_sources(const std::vector<bool>& needed) { return std::ranges::count(needed, true) > 2; }

// Whether the first layer starts with sums of its neighbours' rows, and any encoders can wait until after
// those.
bool sums_come_first(const ModelConfig& config, const ModelShape& shape) {
  const LayerType& layer = layer_type(config);
  return layer.pushes_down && !shape.encodes_rows && (shape.inputs.size() == 1 || layer.folds_encoders) &&
         config.reduction() != Reduction::max && !config.residual && !mixes_messages(config, shape);
}

bool is_reducible(const ModelConfig& config, const ModelShape& shape, std::size_t type) {
  const InputShape& input = shape.inputs[type];
  return shape.allows_pushdown && sums_come_first(config, shape) && input.sparse_width == 0 &&
         input.embedding == 0 && config.input_dropout == 0;
}

LayerInput add_input(OpList& list, const ModelConfig& config, const InputShape& shape,
                     const std::string& table, std::size_t level, const TrainingOptions& options) {
  const std::uint32_t keep = keep_for_rate(config.input_dropout);
  LayerInput input = {.dense_width = shape.dense_width, .sparse_width = shape.sparse_width};
  if (shape.dense_width > 0) {
    const ValueId features =
        list.add_value(level, shape.dense_width, options.feature_gradient, Value::Source::features);
    input.dense = keep < kKeepAll ? add_feature_dropout(list, features, keep) : features;
  }
  if (shape.embedding > 0) {
    constexpr double kDeviation = 0.1;
    input.dense = add_embedding(list, level, input.dense,
                                list.parameters->vectors(table, shape.nodes, shape.embedding, kDeviation));
    input.dense_width += shape.embedding;
  }
  if (shape.sparse_width > 0 && keep < kKeepAll) {
    add_bag_dropout(list, level, keep);
    input.sparse_is_dropped = true;
  }
  return input;
}

ValueId add_row_encoder(OpList& list, const ModelConfig& config, const std::string& name, std::size_t level,
                        const LayerInput& input, std::size_t age_width) {
  // A row has few of its words, so their number says nothing of the input's size.
  const double bound = linear_bound(input.dense_width + age_width + 1);
  Parameters& parameters = *list.parameters;
  const Weight weight = parameters.matrix(name + ".weight", input.width(), config.hidden, bound);
  const EpilogueSpec epilogue = {.bias = parameters.bias(name + ".bias", config.hidden, bound),
                                 .activation = config.activation};
  std::vector<Factors> terms;
  if (input.dense) terms.push_back({*input.dense, weight.slice(0, input.dense_width)});
  if (age_width > 0)
    terms.push_back({list.add_value(level, age_width, false, Value::Source::ages),
                     parameters.matrix(name + ".age.weight", age_width, config.hidden, bound)});
  if (input.sparse_width == 0) return add_linear(list, level, std::move(terms), epilogue);
  std::optional<ValueId> dense;
  if (!terms.empty()) dense = add_linear(list, level, std::move(terms), {});
  return add_bag(list, level, weight.slice(input.dense_width, input.sparse_width), input.sparse_is_dropped,
                 epilogue, dense);
}

// What the first layer is given, for the types that it needs.
TypedInputs add_inputs(OpList& list, const ModelConfig& config, const ModelShape& shape, std::size_t level,
                       const std::vector<bool>& needed, const TrainingOptions& options) {
  TypedInputs inputs(shape.inputs.size());
  for (std::size_t type = 0; type < inputs.size(); ++type) {
    if (!needed[type]) continue;
    list.scope = {.type = type};
    const std::string table =
        inputs.size() > 1 ? "embeddings." + shape.inputs[type].name + ".weight" : "embedding.weight";
    LayerInput& input = inputs[type] = add_input(list, config, shape.inputs[type], table, level, options);
    input.is_reduced = options.pushdown && is_reducible(config, shape, type);
    if (input.is_reduced && options.joins_inputs && shape.is_plain())
      input.joined = list.add_value(level - 1, 2 * input.dense_width, false, Value::Source::joined_features);
    const bool is_encoded = (inputs.size() > 1 || config.residual || shape.encodes_rows ||
                             (input.sparse_width > 0 && mixes_messages(config, shape))) &&
                            !config.has_only_vectors();
    const bool defers = is_encoded && sums_come_first(config, shape) && input.sparse_width == 0 &&
                        (input.is_reduced || input.dense_width <= config.hidden);
    if (!list.training && level > 0 && (defers || !is_encoded) && !input.is_reduced &&
        !layer_type(config).attends && input.dense && input.sparse_width == 0 &&
        list.values[*input.dense].source == Value::Source::features) {
      // No chunk carries all the features that its edges lead to. Attention transforms them first.
      input.dense = add_sum(list, level, {*input.dense}, {});
    }
    if (!is_encoded) continue;
    const std::string name = inputs.size() > 1 ? "encoders." + shape.inputs[type].name : "encoder";
    const ValueId encoded =
        defers ? add_deferred(
                     list, level,
                     {input.dense.value(), declare_affine(list, name, input.dense_width, config.hidden)})
        : shape.encodes_rows ? add_row_encoder(list, config, name, level, input, shape.inputs[type].age_width)
                             : add_affine(list, name, level, input, config.hidden, {});
    input = {.dense = encoded, .is_reduced = input.is_reduced, .dense_width = config.hidden};
  }
  return inputs;
}

// The model's norm number `index`, if it has norms, for the nodes of the list's scope.
ValueId add_norm_if_any(OpList& list, const ModelConfig& config, const ModelShape& shape, std::size_t index,
                        ValueId input, const EpilogueSpec& epilogue = {}) {
  if (config.norm == Norm::none) return input;
  std::string name = fmt::format("norms.{}", index);
  if (shape.inputs.size() > 1) name += '.' + shape.inputs[list.scope.type].name;
  return add_norm(list, config.norm, name, input, epilogue);
}

// One layer with its norm, or one residual block, for the types that are `needed`.
TypedInputs add_block(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                      const std::vector<bool>& needed, Layer layer) {
  const ModelConfig& config = *layer.config;
  TypedInputs given = inputs;
  for (std::size_t type = 0; type < given.size() && config.residual; ++type) {
    list.scope = {.type = type};
    if (std::optional<ValueId>& rows = given[type].dense)
      rows = add_norm_if_any(list, config, shape, layer.index, *rows);
  }
  const bool norm_follows = config.norm != Norm::none && !config.residual && !layer.is_output;
  const EpilogueSpec after_norm = norm_follows ? std::exchange(layer.epilogue, {}) : EpilogueSpec{};
  const EpilogueSpec last = layer.epilogue;
  layer.has_many_sources = has_many_sources(needed);
  const auto add_one = [&](const Layer& part) { return layer_type(config).add(list, part); };
  TypedInputs outputs(inputs.size());
  for (std::size_t type = 0; type < inputs.size(); ++type) {
    if (!needed[type]) continue;
    list.scope = {.type = type};
    layer.input = layer.own = given[type];
    layer.is_for_target = type == shape.target;
    const bool adds_edges = config.hops() > 0 && !layer_type(config).takes_edge_features &&
                            !relations_with_features(list).empty();
    layer.epilogue = adds_edges ? EpilogueSpec{} : last;
    const bool is_plain = shape.is_plain() || config.hops() == 0;
    const auto add_whole = layer_type(config).add_all_relations;
    ValueId output = add_whole != nullptr ? add_whole(list, shape, given, layer)
                     : is_plain           ? add_one(layer)
                                          : add_for_each_relation(list, shape, given, layer, add_one);
    if (adds_edges) output = add_edge_terms(list, layer, output, last);
    if (norm_follows) output = add_norm_if_any(list, config, shape, layer.index, output, after_norm);
    if (config.residual) output = add_sum(list, layer.level, {inputs[type].dense.value(), output}, {});
    outputs[type] = {.dense = output, .dense_width = layer.width};
  }
  return outputs;
}

// The layers over the graph. They set `list.outputs`.
void add_layers(OpList& list, const ModelConfig& config, const ModelShape& shape,
                const TrainingOptions& options) {
  require(!options.pushdown || (can_push_down(config, shape) && !options.feature_gradient),
          "this model cannot be pushed down");
  const bool embeds = options.output == ModelOutput::embeddings && shape.add_head == nullptr;
  const std::size_t width = shape.add_head != nullptr ? config.hidden : shape.outputs;
  const std::size_t layers = config.layers - (embeds && !config.residual && config.layers > 1 ? 1 : 0);
  const std::size_t hops = std::min(config.hops(), layers);
  const std::vector<std::vector<bool>> needed = types_by_level(shape, hops);
  TypedInputs inputs = add_inputs(list, config, shape, hops, needed[hops], options);
  if (config.has_only_vectors()) return layer_type(config).add_all_layers(list, shape, inputs, needed);
  for (std::size_t index = 0; index < layers; ++index) {
    list.layer = index + 1;
    Layer layer = {.config = &config,
                   .index = index,
                   .name = fmt::format("convs.{}", index),
                   .width = width,
                   .is_output = index + 1 == config.layers && !config.residual};
    if (hops > 0) {
      layer.level = hops - 1 - index;
      layer.hop = options.hops.at(layer.level);
    }
    layer.is_sole_reader = shape.is_plain() && !config.residual;
    layer.may_join = options.joins_layers && layer.is_sole_reader && layer.hop.has_short_rows;
    if (!layer.is_output) {
      layer.width = config.hidden;
      layer.epilogue = {.activation = config.activation,
                        .keep = keep_for_rate(config.dropout),
                        .dropout_layer = low_word(index + 1)};
    }
    inputs = add_block(list, shape, inputs, needed[layer.level], layer);
  }
  list.layer = 0;
  list.outputs.resize(inputs.size());
  for (std::size_t type = 0; type < inputs.size(); ++type) {
    if (!needed[0][type]) continue;
    list.scope = {.type = type};
    LayerInput& result = inputs[type];
    if (config.residual) {
      result.dense = add_norm_if_any(list, config, shape, layers, result.dense.value());
      if (!embeds && shape.add_pooling == nullptr)
        result.dense = add_affine(list, type == shape.target ? "head" : "source_head", 0, result, width, {},
                                  type != shape.target && has_many_sources(needed[0]));
    }
    list.outputs[type] = result.dense.value();
  }
}

OpList add_model(OpList list, const ModelConfig& config, const ModelShape& shape,
                 const TrainingOptions& options) {
  list.bf16 = options.bf16 && list.backend->has_bf16();
  list.relations = shape.relations;
  list.edges = shape.edges;
  const bool has_head = shape.add_head != nullptr;
  if (has_head && (shape.vector_types.empty() || options.output == ModelOutput::head)) {
    list.needs(0);
    for (std::size_t type = 0; type < shape.inputs.size(); ++type)
      list.outputs.push_back(list.add_value(0, config.hidden, false));
  } else {
    add_layers(list, config, shape, options);
  }
  if (const auto add = options.output == ModelOutput::embeddings ? shape.add_pooling : shape.add_head) {
    list.scope = {.type = shape.inputs.size()};
    list.outputs.push_back(add(list, config, shape));
  } else {
    require(!list.training || list.outputs[shape.target] == list.values.size() - 1,
            "a model's output must be its last value");
  }
  list.finish();
  for (LevelNeeds& level : list.plan) level.reducible = reducible_relations(config, shape);
  // The outermost hop may need less than the others, and would then not have their block.
  for (std::size_t level = 1; shape.is_closed && level + 1 < list.plan.size(); ++level) {
    list.plan[level].transposed_edges = list.plan[0].transposed_edges;
    list.plan[level].edges_by_source = list.plan[0].edges_by_source;
  }
  return list;
}

}  // namespace

std::vector<bool> reducible_relations(const ModelConfig& config, const ModelShape& shape) {
  std::vector<bool> reducible(shape.relations.size());
  for (std::size_t index = 0; index < reducible.size(); ++index)
    reducible[index] = is_reducible(config, shape, shape.relations[index].source_type);
  return reducible;
}

bool can_push_down(const ModelConfig& config, const ModelShape& shape) {
  return std::ranges::any_of(shape.relations, [&](const Relation& relation) {
    return is_reducible(config, shape, relation.source_type);
  });
}

OpList training_ops(const ModelConfig& config, const ModelShape& shape, const TrainingOptions& options,
                    Backend& backend, Parameters& parameters) {
  return add_model(
      {.backend = &backend, .parameters = &parameters, .training = true, .sparse_rows = options.sparse_rows},
      config, shape, options);
}

// The order of ops follows the widths alone, so a node's output has the same bits whoever is asked about
// with it. Dense features are pushed down where they can be, since otherwise they must be copied whole.
OpList inference_ops(ModelConfig config, const ModelShape& shape, Backend& backend, Parameters& parameters,
                     ModelOutput output, bool bf16) {
  config.dropout = config.input_dropout = 0;
  const TrainingOptions options = {.hops = std::vector<HopShape>(config.hops()),
                                   .pushdown = can_push_down(config, shape),
                                   .output = output,
                                   .bf16 = bf16};
  return add_model({.backend = &backend, .parameters = &parameters}, config, shape, options);
}

}  // namespace gnntrain
