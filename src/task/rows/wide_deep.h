#pragma once

#include "nn/model_config.h"
#include "nn/model_shape.h"
#include "nn/op_list.h"

namespace gnntrain {

// What a batch has of its rows, beside their numbers.
struct RowInputs {
  Picks fields;                     // A sum for each row and column.
  Picks wide;                       // A sum for each row.
  Slice<std::uint32_t> categories;  // Those that occur. The two above have a backward row for each.
};

// What follows the sum of the perceptron's first layer.
EpilogueSpec first_deep_epilogue(OpList& list, const ModelConfig& config, double bound);

// The hidden layers of `model.deep` that follow the first, whose output is `hidden`.
ValueId add_later_deep_layers(OpList& list, const ModelConfig& config, ValueId hidden, EpilogueSpec epilogue);

// Wide & Deep (Cheng et al., 2016): the sum of a linear model of the rows' columns, which starts at zero, and
// of a perceptron over their numbers, their words' vectors and their nodes' vectors.
ValueId add_wide_deep(OpList& list, const ModelConfig& config, const ModelShape& shape);

}  // namespace gnntrain
