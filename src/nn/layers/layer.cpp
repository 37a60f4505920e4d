#include "nn/layers/layer.h"

#include <cmath>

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
                   std::size_t width, EpilogueSpec epilogue) {
  const Weight both = declare_affine(list, name, input.width(), width);
  epilogue.bias = both.slice(input.width(), 1);
  return add_transform(list, level, input, both.slice(0, input.width()), epilogue);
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
