#include "linalg/eigen_pairs.h"

// Eigen would otherwise order its sums by the sizes of the machine's caches.
#define EIGEN_NO_CPUID
#include <Eigen/Eigenvalues>

#include "base/error.h"

namespace gnntrain {

EigenPairs eigen_pairs(std::span<const float> symmetric, std::size_t size) {
  Eigen::MatrixXd matrix(size, size);
  for (std::size_t at = 0; at < symmetric.size(); ++at)
    matrix.data()[at] = (static_cast<double>(symmetric[at]) + symmetric[at % size * size + at / size]) / 2;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  require(solver.info() == Eigen::Success, "an eigendecomposition did not converge");
  EigenPairs pairs;
  for (std::size_t index = size; index-- > 0;) {
    pairs.values.push_back(solver.eigenvalues().data()[index]);
    const double* vector = solver.eigenvectors().data() + index * size;
    pairs.vectors.insert(pairs.vectors.end(), vector, vector + size);
  }
  return pairs;
}

}  // namespace gnntrain
