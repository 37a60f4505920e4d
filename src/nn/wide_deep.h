#pragma once

#include "nn/layers/layer.h"

namespace gnntrain {

// Wide & Deep (Cheng et al., 2016): the sum of a linear model of the rows' columns, which starts at zero, and
// of a perceptron over their numbers, their words' vectors and their nodes' vectors. Those are
// `list.outputs`, to which it adds its own output, as that of one more type.
void add_wide_deep(OpList& list, const ModelConfig& config, const ModelShape& shape);

}  // namespace gnntrain
