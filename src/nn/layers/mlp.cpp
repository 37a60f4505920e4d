// A plain linear layer, which shows what the features alone can do.
#include "nn/layers/layer.h"

namespace gnntrain {
namespace {

ValueId add_mlp(OpList& list, Layer layer) {
  layer.name = (layer.is_for_sources ? "source_lins." : "lins.") + std::to_string(layer.index);
  return add_affine(list, layer.name, layer.level, layer.input, layer.width, layer.finish);
}

}  // namespace

const LayerType mlp_layer = {
    .summary = "a perceptron that ignores the edges", .add = add_mlp, .reads_edges = false};

}  // namespace gnntrain
