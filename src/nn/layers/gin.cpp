// The graph isomorphism network (Xu et al., ICLR 2019): a perceptron of two layers, nn.0 and nn.2, on
// (1 + eps) x_i + the sum of x_j over the neighbours j. eps is learned. With edge features e it is GINE (Hu
// et al., ICLR 2020), whose neighbours give relu(x_j + lin(e)).
//
// With `model.gin_mlp: pyg` the perceptron is that of PyG's class GIN: nn.lins.0, any norm, and nn.lins.1.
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
  const bool is_pygs = layer.config->has_pygs_gin_mlp;
  if (!is_pygs) first.width = layer.config->hidden;
  const std::string name = layer.name_of(is_pygs ? "nn.lins.0" : "nn.0");
  const Norm norm = is_pygs ? layer.config->norm : Norm::none;
  const Weight eps = parameters.bias(layer.name_of("eps"), 1, 0);
  const Weight weight = parameters.matrix(name + ".weight", in, first.width, linear_bound(in));
  EpilogueSpec epilogue = {.bias = parameters.bias(name + ".bias", first.width, linear_bound(in))};
  if (norm == Norm::none) epilogue.activation = layer.config->activation;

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
  if (norm != Norm::none)
    hidden =
        add_norm(list, norm, layer.name_of("nn.norms.0"), hidden, {.activation = layer.config->activation});
  return add_affine(list, layer.name_of(is_pygs ? "nn.lins.1" : "nn.2"), level,
                    {.dense = hidden, .dense_width = first.width}, layer.width, layer.epilogue);
}

}  // namespace

const LayerType gin_layer = {.summary = "a graph isomorphism network",
                             .add = add_gin,
                             .pushes_down = true,
                             .takes_edge_features = true};

}  // namespace gnntrain
