// GraphSAGE (Hamilton et al., NeurIPS 2017): lin_l(reduce of x_j over neighbours j) + lin_r(x_i).
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

ValueId add_sage(OpList& list, Layer layer) {
  const std::size_t in = layer.input.width();
  const double bound = linear_bound(in);
  const Weight neighbors = list.parameters->matrix(layer.name_of("lin_l.weight"), in, layer.width, bound);
  layer.epilogue.bias = list.parameters->bias(layer.name_of("lin_l.bias"), layer.width, bound);
  const Weight root = list.parameters->matrix(layer.name_of("lin_r.weight"), in, layer.width, bound);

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
  if (layer.input.joined) {
    const Weight both = add_weight_stack(list, layer.level, neighbors, root);
    return add_linear(list, layer.level, {{*layer.input.joined, both}}, layer.epilogue);
  }
  if (const auto aggregated = aggregate_first(list, layer); aggregated && layer.own.dense) {
    return add_linear(list, layer.level, {{*aggregated, neighbors}, {*layer.own.dense, root}},
                      layer.epilogue);
  }
  const ValueId messages = add_transform(list, layer.level + 1, layer.input, neighbors, {});
  const ValueId own = add_transform(list, layer.level, layer.own, root, {});
  return add_aggregate(list, layer.level, messages, layer.epilogue, own);
}

Reduction sage_edges(const ModelConfig& config) { return config.aggregator; }

}  // namespace

const LayerType sage_layer = {
    .summary = "GraphSAGE", .add = add_sage, .reduction = sage_edges, .pushes_down = true};

}  // namespace gnntrain
