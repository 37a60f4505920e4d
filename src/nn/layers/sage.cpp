// GraphSAGE (Hamilton et al., NeurIPS 2017): lin_l(reduce of x_j over neighbours j) + lin_r(x_i).
#include <cmath>

#include "nn/layers/layer.h"

namespace gnntrain {

ValueId add_sage_layer(OpList& list, Layer layer) {
  const std::size_t in = layer.input.width();
  const double bound = 1 / std::sqrt(static_cast<double>(in));

  const Weight neighbors = list.parameters->matrix(layer.name_of("lin_l.weight"), in, layer.width, bound);
  layer.finish.bias = list.parameters->bias(layer.name_of("lin_l.bias"), layer.width, bound);
  const Weight root = list.parameters->matrix(layer.name_of("lin_r.weight"), in, layer.width, bound);

  if (const auto aggregated = aggregate_first(list, layer); aggregated && layer.own.dense) {
    return add_linear(list, layer.level, {{*aggregated, neighbors}, {*layer.own.dense, root}}, layer.finish);
  }
  const ValueId messages = add_transform(list, layer.level + 1, layer.input, neighbors, {});
  const ValueId own = add_transform(list, layer.level, layer.own, root, {});
  return add_aggregate(list, layer.level, messages, layer.finish, own);
}

}  // namespace gnntrain
