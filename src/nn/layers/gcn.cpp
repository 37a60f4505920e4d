// Graph convolution (Kipf and Welling, ICLR 2017): the sum of lin(x_j) / sqrt(d_i d_j), plus a bias.
// The degrees and the self loops are in the edges' weights.
#include <cmath>

#include "nn/layers/layer.h"

namespace gnntrain {

ValueId add_gcn_layer(OpList& list, Layer layer) {
  const std::size_t in = layer.input.width();
  const double glorot = std::sqrt(6 / static_cast<double>(in + layer.width));
  const Weight weight = list.parameters->matrix(layer.name_of("lin.weight"), in, layer.width, glorot);
  layer.finish.bias = list.parameters->bias(layer.name_of("bias"), layer.width, 0);

  if (const std::optional<ValueId> aggregated = aggregate_first(list, layer)) {
    return add_linear(list, layer.level, {{*aggregated, weight}}, layer.finish);
  }
  return add_aggregate(list, layer.level, add_transform(list, layer.level + 1, layer.input, weight, {}),
                       layer.finish);
}

}  // namespace gnntrain
