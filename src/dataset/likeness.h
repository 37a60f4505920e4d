// Whether new data are like those that a model was trained on.
#pragma once

#include <vector>

#include "dataset/dataset.h"
#include "encode/encoding.h"

namespace gnntrain {

// Figures that do not depend on how much data there is.
struct Profile {
  // For each node type, the mean absolute value of each dense feature, and then of the sparse ones' entries.
  // The same of the examples' own features may follow.
  std::vector<std::vector<double>> sizes;
  // For each relation, the share of its target type's nodes that it reaches.
  std::vector<double> reached;
};

// It reads a sample of the features. `own` are those of some examples, or none.
Profile profile_of(const Dataset& dataset, const DenseFeatures& own);

// Warns of numbers that are of another size than in training, and of edges that have gone. Without the
// profile of training, only columns that were standardised can be judged.
void warn_if_unlike(const Dataset& dataset, const DenseFeatures& own, const Encoding& saved,
                    const Profile& trained);

// The same for standardised columns alone. Returns whether it named any.
bool warn_of_columns(const DenseFeatures& dense, const TypeEncoding& saved);

}  // namespace gnntrain
