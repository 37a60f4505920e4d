// The graph isomorphism network (Xu et al., ICLR 2019): a perceptron of two layers, nn.0 and nn.2, on
// (1 + eps) x_i + the sum of x_j over the neighbours j. eps is learned. With edge features e it is GINE (Hu
// et al., ICLR 2020), whose neighbours give relu(x_j + lin(e)).
#include "nn/layers/layer.h"
#include "nn/ops/edge_features.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

ValueId add_gin(OpList& list, Layer layer) {
  Parameters& parameters = *list.parameters;
  const std::size_t level = layer.level;
  const std::size_t in = layer.input.width();
  Layer first = layer;
  first.width = layer.config->hidden;
  const Weight eps = parameters.bias(layer.name_of("eps"), 1, 0);
  const Weight weight = parameters.matrix(layer.name_of("nn.0.weight"), in, first.width, linear_bound(in));
  const EpilogueSpec epilogue = {
      .bias = parameters.bias(layer.name_of("nn.0.bias"), first.width, linear_bound(in)),
      .activation = layer.config->activation};

  ValueId hidden = 0;
  const std::size_t edge_width = list.edge_shape().width();
  // Nodes of two types have no rows of one transform in common.
  if (edge_width > 0 || layer.bipartite || should_aggregate_first(list, first)) {
    const ValueId neighbors = edge_width == 0
                                  ? add_neighbor_sums(list, level, layer.input)
                                  : add_messages(list, level, layer.input.dense.value(),
                                                 declare_affine(list, layer.name_of("lin"), edge_width, in));
    const ValueId sum = add_scaled_sum(list, level, eps, layer.own.dense.value(), neighbors, {});
    hidden = add_linear(list, level, {{sum, weight}}, epilogue);
  } else {
    const ValueId messages = add_transform(list, level + 1, layer.input, weight, {});
    hidden = add_scaled_sum(list, level, eps, messages, add_aggregate(list, level, messages, {}), epilogue);
  }
  return add_affine(list, layer.name_of("nn.2"), level, {.dense = hidden, .dense_width = first.width},
                    layer.width, layer.epilogue);
}

}  // namespace

const LayerType gin_layer = {.summary = "a graph isomorphism network",
                             .add = add_gin,
                             .pushes_down = true,
                             .takes_edge_features = true};

}  // namespace gnntrain
