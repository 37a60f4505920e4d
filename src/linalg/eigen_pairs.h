// The one factorization, of a matrix small enough for the host.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gnntrain {

struct EigenPairs {
  std::vector<double> values;   // The largest first.
  std::vector<double> vectors;  // Orthonormal, one after another.

  double vector(std::size_t index, std::size_t row) const { return vectors[index * values.size() + row]; }
};

// `symmetric` is finite, with `size` rows. Rounding may have left its two triangles a little apart.
EigenPairs eigen_pairs(std::span<const float> symmetric, std::size_t size);

}  // namespace gnntrain
