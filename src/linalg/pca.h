// Principal components by randomized SVD: subspace iteration from a random start, then Rayleigh-Ritz (Halko,
// Martinsson and Tropp, SIAM Review 2011). The start is the same in every run, and threads change no bit.
// The back end's matrix products must be strict.
#pragma once

#include <cstddef>
#include <vector>

#include "compute/backend.h"
#include "graph/features.h"

namespace gnntrain {

struct Pca {
  std::vector<float> means;       // Of each feature, the dense ones first.
  std::vector<float> components;  // [features, count]. The entry of the largest size in each is positive.
  std::vector<float> shares;      // Of the total variance, along each component; the largest first.
};

// `count` is from 1 to the number of features. Components past the features' rank are zero.
Pca fit_pca(Backend& backend, const NodeFeatures& features, std::size_t rows, std::size_t count);

// (features - means) * components
DenseFeatures project(Backend& backend, const Pca& pca, const NodeFeatures& features, std::size_t rows);

}  // namespace gnntrain
