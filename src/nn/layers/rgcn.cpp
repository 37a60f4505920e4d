// Relational graph convolution (Schlichtkrull et al., ESWC 2018): x_i root + bias, plus for each relation r
// the mean of x_j over its neighbours times weight[r]. With bases, weight[r] is the sum of comp[r, b]
// weight[b].
//
// The means are taken first, so that they and x_i are the terms of a single product.
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

Weight relation_weight(OpList& list, const Layer& layer, std::size_t relations, std::size_t level) {
  const std::size_t in = layer.own.width();
  const std::optional<std::uint64_t> bases = layer.config->bases;
  const Weight all = list.parameters->tensor(
      layer.name_of("weight"), {bases.value_or(relations), in, layer.width}, glorot(in, layer.width));
  if (!bases) return all.slice(list.scope.relation * in, in);
  const Weight comp =
      list.parameters->tensor(layer.name_of("comp"), {relations, *bases}, glorot(relations, *bases));
  return add_weight_mix(list, level, comp.slice(list.scope.relation, 1),
                        add_weight_copy(list, level, all.reshaped(*bases)), in);
}

ValueId add_rgcn(OpList& list, const ModelShape& shape, const TypedInputs& inputs, Layer layer) {
  const std::size_t type = list.scope.type;
  const std::size_t level = layer.level;
  const std::size_t in = layer.own.width();
  // Sparse features are only ever those of a graph's one node type. They must be transformed first.
  const bool is_dense = layer.own.sparse_width == 0;
  std::vector<Factors> terms;
  std::vector<std::pair<Scope, ValueId>> messages;
  for (std::size_t index = 0; index < shape.relations.size(); ++index) {
    if (shape.relations[index].target_type != type) continue;
    list.scope = {level, type, index, shape.relations[index].source_type};
    const LayerInput& input = inputs[list.scope.source_type];
    const Weight weight = relation_weight(list, layer, shape.relations.size(), is_dense ? level : level + 1);
    if (is_dense) {
      terms.push_back({add_neighbor_sums(list, level, input), weight});
    } else {
      messages.emplace_back(list.scope, add_transform(list, level + 1, input, weight, {}));
    }
  }

  list.scope = {.type = type};
  const auto of_this_type = [&](Weight shared) {
    return inputs.size() > 1 ? add_weight_copy(list, level, shared) : shared;
  };
  const Weight root = of_this_type(
      list.parameters->tensor(layer.name_of("root"), {in, layer.width}, glorot(in, layer.width)));
  layer.epilogue.bias = of_this_type(list.parameters->bias(layer.name_of("bias"), layer.width, 0));
  if (is_dense) {
    terms.push_back({layer.own.dense.value(), root});
    return add_linear(list, level, std::move(terms), layer.epilogue);
  }
  const ValueId output = add_transform(list, level, layer.own, root, {});
  for (const auto& [scope, rows] : messages) {
    list.scope = scope;
    add_aggregate(list, level, rows, rows == messages.back().second ? layer.epilogue : EpilogueSpec{},
                  output);
  }
  list.scope = {.type = type};
  return output;
}

Reduction rgcn_edges(const ModelConfig& /*config*/) { return Reduction::mean; }

}  // namespace

const LayerType rgcn_layer = {
    .summary = "a relational graph convolutional network, with weights for each type of edge",
    .add_all_relations = add_rgcn,
    .reduction = rgcn_edges,
    .pushes_down = true,
    .folds_encoders = true};

}  // namespace gnntrain
