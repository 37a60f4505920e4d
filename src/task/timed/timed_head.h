#pragma once

#include "nn/model_config.h"
#include "nn/model_shape.h"
#include "nn/op_list.h"

namespace gnntrain {

// A perceptron over the vectors and the histories of the nodes that a row names, and over its own features.
// With model.type wide_deep, a linear model of those features is added to it.
ValueId add_timed_head(OpList& list, const ModelConfig& config, const ModelShape& shape);

}  // namespace gnntrain
