// Graph attention (Veličković et al., ICLR 2018). With h = lin(x), each head sums h_j over the neighbours j,
// weighted by the softmax of leaky_relu(att_src . h_j + att_dst . h_i). Edge features e add att_edge .
// lin_edge(e) to that sum.
//
// All of that but the softmax is linear. So where a hop has many more sources than destinations, the scores
// are x . (lin' att), each head sums x itself, and only the destinations are transformed.
#include "nn/layers/attention.h"
#include "nn/ops/ops.h"

namespace gnntrain {
namespace {

bool aggregates_first(const OpList& list, const Layer& layer, const Attention& attention) {
  if (!list.training || attention.averages || layer.input.sparse_width > 0 || layer.own.sparse_width > 0)
    return false;
  const auto in = static_cast<double>(layer.input.width());
  const auto out = static_cast<double>(layer.width);
  const auto heads = static_cast<double>(attention.shape.heads);
  // A source is fetched once for all heads, but each head's sum is written and read again.
  const double before = kGatherCost * (layer.hop.edges + heads) * in + in * out;
  const double after =
      kGatherCost * layer.hop.edges * out + (layer.hop.sources + (layer.bipartite ? 1 : 0)) * in * out;
  return before < after;
}

ValueId add_gat(OpList& list, Layer layer) {
  Parameters& parameters = *list.parameters;
  const std::size_t level = layer.level;
  Attention attention = attention_of(layer);
  const auto [heads, width] = attention.shape;
  const auto matrix = [&](const char* name, const LayerInput& input) {
    return parameters.matrix(layer.name_of(name), input.width(), attention.shape.columns(),
                             glorot(input.width(), attention.shape.columns()));
  };
  const Weight lin_src = matrix(layer.bipartite ? "lin_src.weight" : "lin.weight", layer.input);
  const Weight lin_dst = layer.bipartite ? matrix("lin_dst.weight", layer.own) : lin_src;
  const Weight att_src =
      parameters.head_vectors(layer.name_of("att_src"), heads, width, glorot(heads, width));
  const Weight att_dst =
      parameters.head_vectors(layer.name_of("att_dst"), heads, width, glorot(heads, width));
  layer.epilogue.bias = parameters.bias(layer.name_of("bias"), layer.width, 0);

  if (const std::optional<Weight> lin_edge = declare_edge_weight(list, layer, attention.shape)) {
    attention.edge_weight =
        add_fold(list, level, *lin_edge, false,
                 parameters.head_vectors(layer.name_of("att_edge"), heads, width, glorot(heads, width)));
  }
  if (aggregates_first(list, layer, attention)) {
    attention.shape.width = layer.input.width();
    attention.messages = layer.input.dense.value();
    attention.others =
        add_transform(list, level + 1, layer.input, add_fold(list, level + 1, lin_src, true, att_src), {});
    attention.own =
        add_transform(list, level, layer.own, add_fold(list, level, lin_dst, !layer.bipartite, att_dst), {});
    return add_linear(list, level, {{add_attention(list, level, attention, {}), lin_src, heads}},
                      layer.epilogue);
  }
  attention.messages = add_transform(list, level + 1, layer.input, lin_src, {});
  const ValueId own =
      layer.bipartite ? add_transform(list, level, layer.own, lin_dst, {}) : attention.messages;
  attention.others = add_linear(list, level + 1, {{attention.messages, att_src, heads}}, {});
  attention.own = add_linear(list, level, {{own, att_dst, heads}}, {});
  return add_attention(list, level, attention, layer.epilogue);
}

}  // namespace

const LayerType gat_layer = {.summary = "graph attention",
                             .add = add_gat,
                             .reduction = attention_edges,
                             .attends = true,
                             .takes_edge_features = true};

}  // namespace gnntrain
