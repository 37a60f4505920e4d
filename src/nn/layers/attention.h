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

inline Reduction attention_edges(const ModelConfig& config) {
  return config.self_loops ? Reduction::sum_with_loops : Reduction::unweighted;
}

}  // namespace gnntrain
