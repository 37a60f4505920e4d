#include "nn/layers/layer.h"

#include <cmath>

#include "nn/ops/edge_features.h"
#include "nn/ops/ops.h"

namespace gnntrain {

double linear_bound(std::size_t in) { return 1 / std::sqrt(static_cast<double>(in)); }
double glorot(std::size_t in, std::size_t out) { return std::sqrt(6 / static_cast<double>(in + out)); }

Weight declare_affine(OpList& list, const std::string& name, std::size_t in, std::size_t width) {
  const Weight weight = list.parameters->matrix(name + ".weight", in, width, linear_bound(in), 1);
  list.parameters->bias_below(weight, name + ".bias", linear_bound(in));
  return weight.with_rows_below(1);
}

ValueId add_affine(OpList& list, const std::string& name, std::size_t level, const LayerInput& input,
                   std::size_t width, EpilogueSpec epilogue, bool is_shared) {
  Weight both = declare_affine(list, name, input.width(), width);
  if (is_shared) both = add_weight_copy(list, level, both);
  epilogue.bias = both.slice(input.width(), 1);
  return add_transform(list, level, input, both.slice(0, input.width()), epilogue);
}

std::vector<std::size_t> relations_with_features(const OpList& list) {
  std::vector<std::size_t> relations;
  for (std::size_t index = 0; index < list.edges.size(); ++index) {
    if (list.edges[index].width() > 0 && list.relations[index].target_type == list.scope.type)
      relations.push_back(index);
  }
  return relations;
}

ValueId add_edge_terms(OpList& list, const Layer& layer, ValueId output, const EpilogueSpec& epilogue) {
  const std::vector<std::size_t> relations = relations_with_features(list);
  const EdgeUse use = layer.config->reduction() == Reduction::max ? EdgeUse::largest : EdgeUse::sums;
  const Scope nodes = list.scope;
  for (const std::size_t index : relations) {
    const Relation& relation = list.relations[index];
    list.scope = {layer.level, nodes.type, index, relation.source_type};
    const std::size_t in = list.edge_shape().width();
    const std::string name = list.edges.size() > 1 ? "lin_edge." + relation.name : "lin_edge";
    output = add_edge_sums(
        list, layer.level, use,
        list.parameters->matrix(layer.name_of(name + ".weight"), in, layer.width, linear_bound(in)), output,
        index == relations.back() ? epilogue : EpilogueSpec{});
  }
  list.scope = nodes;
  return output;
}

ValueId add_transform(OpList& list, std::size_t level, const LayerInput& input, Weight weight,
                      const EpilogueSpec& epilogue) {
  std::optional<ValueId> dense_part;
  if (input.dense) {
    dense_part = add_linear(list, level, {{*input.dense, weight.slice(0, input.dense_width)}},
                            input.sparse_width == 0 ? epilogue : EpilogueSpec{});
    if (input.sparse_width == 0) return *dense_part;
  }
  return add_bag(list, level, weight.slice(input.dense_width, input.sparse_width), input.sparse_is_dropped,
                 epilogue, dense_part);
}

ValueId add_neighbor_sums(OpList& list, std::size_t level, const LayerInput& input) {
  const ValueId rows = input.dense.value();
  const bool is_deferred = list.values[rows].source == Value::Source::deferred;
  const DeferredEncoding encoding = list.values[rows].deferred;
  const ValueId summed = is_deferred ? encoding.input : rows;
  const ValueId sums = input.is_reduced ? list.add_value(level, list.values[summed].width, false,
                                                         Value::Source::reduced_features)
                                        : add_aggregate(list, level, summed, {});
  if (!is_deferred) return sums;
  return add_deferred(
      list, level,
      {sums, encoding.weight, share_column(list.relations, list.scope.type, list.scope.relation)});
}

bool should_aggregate_first(const OpList& list, const Layer& layer) {
  if (!layer.input.dense || layer.input.sparse_width > 0) return false;
  if (layer.input.is_reduced || list.values[*layer.input.dense].source == Value::Source::deferred)
    return true;
  const auto in = static_cast<double>(layer.input.width());
  const auto out = static_cast<double>(layer.width);
  const double before = kGatherCost * layer.hop.edges * in + in * out;
  const double after = kGatherCost * layer.hop.edges * out + layer.hop.sources * in * out;
  return before <= after;
}

}  // namespace gnntrain
