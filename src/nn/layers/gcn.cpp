// Graph convolution (Kipf and Welling, ICLR 2017): the sum of lin(x_j) / sqrt(d_i d_j), plus a bias.
// The degrees and the self loops are in the edges' weights.
#include "nn/layers/layer.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

ValueId add_gcn(OpList& list, Layer layer) {
  const std::size_t in = layer.input.width();
  const Weight weight =
      list.parameters->matrix(layer.name_of("lin.weight"), in, layer.width, glorot(in, layer.width));
  layer.epilogue.bias = list.parameters->bias(layer.name_of("bias"), layer.width, 0);

  if (should_aggregate_first(list, layer)) {
    return add_linear(list, layer.level, {{add_neighbor_sums(list, layer.level, layer.input), weight}},
                      layer.epilogue);
  }
  return add_aggregate(list, layer.level, add_transform(list, layer.level + 1, layer.input, weight, {}),
                       layer.epilogue);
}

Reduction gcn_edges(const ModelConfig& config) {
  return config.self_loops ? Reduction::symmetric_with_loops : Reduction::symmetric;
}

}  // namespace

const LayerType gcn_layer = {
    .summary = "a graph convolutional network", .add = add_gcn, .reduction = gcn_edges, .pushes_down = true};

}  // namespace gnntrain
