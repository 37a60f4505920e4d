// Ridge regression with an intercept, in closed form. One eigendecomposition of the inputs' Gram matrix
// serves every penalty.
#pragma once

#include <cstddef>
#include <vector>

#include "compute/backend.h"
#include "graph/features.h"
#include "linalg/eigen_pairs.h"

namespace gnntrain {

// The back end must outlive it, and its matrix products must be strict.
class Ridge {
 public:
  // `inputs` are finite float32, with at least one row. `targets` has as many rows.
  Ridge(Backend& backend, const DenseFeatures& inputs, std::vector<float> targets);

  // The mean eigenvalue of the centered inputs' Gram matrix, which a penalty is large or small beside.
  double typical_penalty() const;

  // By the weights W that minimise |targets - inputs * W - intercept|^2 + penalty * |W|^2. `penalty` is above
  // 0.
  Array<float> predict(const DenseFeatures& inputs, double penalty) const;

 private:
  Backend* backend_;
  std::vector<float> input_means_;
  std::vector<double> target_means_;
  EigenPairs gram_;
  std::vector<double> moments_;  // transpose(eigenvectors) * transpose(inputs) * targets, both centered.
};

}  // namespace gnntrain
