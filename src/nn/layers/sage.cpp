// GraphSAGE (Hamilton et al., NeurIPS 2017): lin_l(reduce of x_j over neighbours j) + lin_r(x_i).
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

ValueId add_sage(OpList& list, Layer layer) {
  const std::size_t in = layer.input.width();
  const double bound = linear_bound(in);
  const Weight neighbors = list.parameters->matrix(layer.name_of("lin_l.weight"), in, layer.width, bound, in);
  layer.epilogue.bias = list.parameters->bias(layer.name_of("lin_l.bias"), layer.width, bound);
  const Weight root = list.parameters->matrix_below(neighbors, layer.name_of("lin_r.weight"), in, bound);

  if (layer.config->aggregator == Reduction::max) {
    // The largest value does not commute with a product, so sparse features must be written out.
    const LayerInput& input = layer.input;
    const ValueId rows = input.sparse_width == 0
                             ? input.dense.value()
                             : add_join(list, layer.level + 1, input.dense, input.sparse_is_dropped, in);
    const ValueId own = layer.bipartite ? layer.own.dense.value() : rows;
    return add_linear(list, layer.level,
                      {{add_aggregate_max(list, layer.level, rows), neighbors}, {own, root}}, layer.epilogue);
  }
  const Weight both = neighbors.with_rows_below(in);
  if (layer.input.joined) return add_linear(list, layer.level, {{*layer.input.joined, both}}, layer.epilogue);
  if (should_aggregate_first(list, layer) && layer.own.dense) {
    const ValueId own = *layer.own.dense;
    if (layer.may_join && list.values[own].epilogue != nullptr)
      return add_linear(list, layer.level, {{add_aggregate_and_join(list, layer.level, own), both}},
                        layer.epilogue);
    return add_linear(list, layer.level,
                      {{add_neighbor_sums(list, layer.level, layer.input), neighbors}, {own, root}},
                      layer.epilogue);
  }
  const ValueId messages = add_transform(list, layer.level + 1, layer.input, neighbors, {});
  // Inference then keeps two narrow tables of the level above in place of a wide one.
  const bool transforms_early =
      !list.training && layer.is_sole_reader && layer.index > 0 && 2 * layer.width < in;
  ValueId own = add_transform(list, layer.level + (transforms_early ? 1 : 0), layer.own, root, {});
  if (transforms_early) own = add_sum(list, layer.level, {own}, {});
  return add_aggregate(list, layer.level, messages, layer.epilogue, own);
}

Reduction sage_edges(const ModelConfig& config) { return config.aggregator; }

}  // namespace

const LayerType sage_layer = {.summary = "GraphSAGE",
                              .add = add_sage,
                              .reduction = sage_edges,
                              .pushes_down = true,
                              .folds_encoders = true};

}  // namespace gnntrain
