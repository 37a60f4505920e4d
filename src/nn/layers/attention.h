// What the layers with attention share.
#pragma once

#include "nn/layers/layer.h"
#include "nn/ops/attention.h"

namespace gnntrain {

// The heads and the dropout. A hidden layer's heads share its width, and the output layer's are averaged.
inline Attention attention_of(const Layer& layer) {
  const ModelConfig& config = *layer.config;
  return {.shape = layer.is_output ? HeadShape{config.output_heads, layer.width}
                                   : HeadShape{config.heads, layer.width / config.heads},
          .averages = layer.is_output && config.output_heads > 1,
          .keep = keep_for_rate(config.attention_dropout),
          .dropout_layer = low_word(layer.index + 1)};
}

// PyG's lin_edge, if the edges have features.
inline std::optional<Weight> declare_edge_weight(OpList& list, const Layer& layer, HeadShape shape) {
  const std::size_t in = list.edge_shape().width();
  if (in == 0) return std::nullopt;
  return list.parameters->matrix(layer.name_of("lin_edge.weight"), in, shape.columns(),
                                 glorot(in, shape.columns()));
}

inline Reduction attention_edges(const ModelConfig& config) {
  return config.self_loops ? Reduction::sum_with_loops : Reduction::unweighted;
}

}  // namespace gnntrain
