// A plain linear layer, which shows what the features alone can do.
#include "nn/layers/layer.h"

namespace gnntrain {
namespace {

ValueId add_mlp(OpList& list, Layer layer) {
  layer.name = (layer.is_for_target ? "lins." : "source_lins.") + std::to_string(layer.index);
  return add_affine(list, layer.name, layer.level, layer.input, layer.width, layer.epilogue,
                    layer.has_many_sources && !layer.is_for_target);
}

}  // namespace

const LayerType mlp_layer = {
    .summary = "a perceptron that ignores the edges", .add = add_mlp, .reads_edges = false};

}  // namespace gnntrain
