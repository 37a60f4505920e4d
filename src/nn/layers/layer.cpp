#include "nn/layers/layer.h"

#include <cmath>

#include "nn/ops/ops.h"

namespace gnntrain {

double linear_bound(std::size_t in) { return 1 / std::sqrt(static_cast<double>(in)); }
double glorot(std::size_t in, std::size_t out) { return std::sqrt(6 / static_cast<double>(in + out)); }

ValueId add_affine(OpList& list, const std::string& name, std::size_t level, const LayerInput& input,
                   std::size_t width, EpilogueSpec epilogue) {
  const double bound = linear_bound(input.width());
  const Weight weight = list.parameters->matrix(name + ".weight", input.width(), width, bound);
  epilogue.bias = list.parameters->bias(name + ".bias", width, bound);
  return add_transform(list, level, input, weight, epilogue);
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

std::optional<ValueId> aggregate_first(OpList& list, const Layer& layer) {
  if (layer.input.reduced) return layer.input.reduced;
  if (!layer.input.dense || layer.input.sparse_width > 0) return std::nullopt;
  const auto in = static_cast<double>(layer.input.width());
  const auto out = static_cast<double>(layer.width);
  const double before = kGatherCost * layer.hop.edges * in + in * out;
  const double after = kGatherCost * layer.hop.edges * out + layer.hop.sources * in * out;
  if (after < before) return std::nullopt;
  return add_aggregate(list, layer.level, *layer.input.dense, {});
}

}  // namespace gnntrain
