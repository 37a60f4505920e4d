// GATv2 (Brody et al., ICLR 2022). With h = lin_l(x), each head sums h_j over the neighbours j, weighted by
// the softmax of att . leaky_relu(h_j + lin_r(x_i)), where edge features e add lin_edge(e). The score is not
// linear, so every source is transformed.
#include "nn/layers/attention.h"

namespace gnntrain {
namespace {

ValueId add_gatv2(OpList& list, Layer layer) {
  Parameters& parameters = *list.parameters;
  Attention attention = attention_of(layer);
  const HeadShape shape = attention.shape;
  const auto transform = [&](const std::string& name, std::size_t level, const LayerInput& input) {
    const std::size_t in = input.width();
    const Weight weight =
        parameters.matrix(name + ".weight", in, shape.columns(), glorot(in, shape.columns()));
    return add_transform(list, level, input, weight,
                         {.bias = parameters.bias(name + ".bias", shape.columns(), linear_bound(in))});
  };
  attention.messages = attention.others = transform(layer.name_of("lin_l"), layer.level + 1, layer.input);
  attention.own = transform(layer.name_of("lin_r"), layer.level, layer.own);
  attention.vector = parameters.tensor(layer.name_of("att"), {1, shape.heads, shape.width},
                                       glorot(shape.heads, shape.width));
  layer.epilogue.bias = parameters.bias(layer.name_of("bias"), layer.width, 0);
  attention.edge_weight = declare_edge_weight(list, layer, shape);
  return add_attention(list, layer.level, attention, layer.epilogue);
}

}  // namespace

const LayerType gatv2_layer = {
    .summary = "graph attention whose ranking of the neighbours depends on the node",
    .add = add_gatv2,
    .reduction = attention_edges,
    .attends = true,
    .takes_edge_features = true};

}  // namespace gnntrain
