// Layers over several node types or relations. Each function computes the nodes of the list's scope.
#pragma once

#include "base/function_ref.h"
#include "nn/layers/layer.h"
#include "nn/model_shape.h"

namespace gnntrain {

// As PyG's HeteroConv: the sum of one layer for each relation that reaches the nodes, each with weights of
// its own. Nodes that none reaches keep their input, which must then be as wide as the layer. In place
// of attention's self loops, a linear layer of each node's own input joins the sum.
ValueId add_for_each_relation(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                              const Layer& layer, FunctionRef<ValueId(const Layer&)> add_one);

}  // namespace gnntrain
