// Rescaling and narrowing of node features. Each replaces the arrays, so copies keep their values, and
// lets go of a mapped input as it reads it.
#pragma once

#include <vector>

#include "graph/features.h"

namespace gnntrain {

enum class Normalize { none, row, standard };

// Each column, dense ones first, became (value - mean) / deviation. Empty unless standardised.
struct Scaling {
  std::vector<float> mean;
  std::vector<float> deviation;
};

// `row` divides a row, both of its parts, by the sum of its absolute values; a row of zeros stays.
// `standard` gives each column mean 0 and deviation 1 over all nodes. A sparse column is not centred, so
// that it stays sparse, and a constant one is not scaled. Both leave dense values as float32.
Scaling normalize(NodeFeatures& features, Normalize method);

// Applies a scaling that was measured on other features of the same widths.
void rescale(NodeFeatures& features, const Scaling& scaling);

// Rounds the values to float16, unless they are that already. One that is too large is a DataError.
void store_as_half(DenseFeatures& dense);

}  // namespace gnntrain
