#include "linalg/pca.h"

#include <algorithm>
#include <cmath>

#include "linalg/centered_rows.h"
#include "linalg/eigen_pairs.h"

namespace gnntrain {
namespace {

constexpr std::size_t kSpareDirections = 16;
constexpr int kIterations = 7;

// Beside the largest eigenvalue of a product in float32, one this much smaller is mostly rounding.
constexpr double kNoise = 1e-6;

// Where it can span every direction, it is the identity and needs no iteration.
std::vector<float> first_basis(std::size_t width, std::size_t directions) {
  const RandomKey stream = random_stream(0, Purpose::synthetic);
  std::vector<float> basis(width * directions);
  for (std::uint32_t row = 0; row < width; ++row) {
    for (std::uint32_t col = 0; col < directions; ++col) {
      basis[row * directions + col] = directions == width
                                          ? static_cast<float>(row == col)
                                          : unit_interval(random_words(stream, row, col)[0]) - 0.5F;
    }
  }
  return basis;
}

// Sets `output` to columns that span the same and are nearer to orthonormal (Stathopoulos and Wu, SIAM J.
// Sci. Comput. 2002). Each pass divides the condition number by up to a thousand, and dependent columns do no
// harm.
void orthonormalize(Backend& backend, ConstMatrix input, DeviceMatrix output) {
  const std::size_t size = input.cols;
  const OwnedMatrix products(backend, size, size);
  multiply_transposed(backend, input, input, products.view());
  std::vector<float> small = products.download();
  std::vector<double> scales(size);
  for (std::size_t col = 0; col < size; ++col) {
    if (const double square = small[col * size + col]; square > 0) scales[col] = 1 / std::sqrt(square);
  }
  for (std::size_t at = 0; at < small.size(); ++at)
    small[at] = static_cast<float>(small[at] * scales[at / size] * scales[at % size]);
  const EigenPairs pairs = eigen_pairs(small, size);
  const double least = kNoise * std::max(pairs.values[0], 1.0);
  for (std::size_t at = 0; at < small.size(); ++at) {
    const std::size_t row = at / size;
    const std::size_t col = at % size;
    small[at] = static_cast<float>(scales[row] * pairs.vector(col, row) /
                                   std::sqrt(std::max(pairs.values[col], least)));
  }
  multiply(backend, input, OwnedMatrix(backend, small, size).view(), output);
}

void fix_signs(std::vector<float>& components, std::size_t count) {
  std::vector<float> largest(count);
  for (std::size_t at = 0; at < components.size(); ++at) {
    if (std::abs(components[at]) > std::abs(largest[at % count])) largest[at % count] = components[at];
  }
  for (std::size_t at = 0; at < components.size(); ++at) {
    if (largest[at % count] < 0) components[at] = -components[at];
  }
}

}  // namespace

Pca fit_pca(Backend& backend, const NodeFeatures& features, std::size_t rows, std::size_t count) {
  const std::size_t width = features.width();
  const std::size_t directions = std::min(width, count + std::max(kSpareDirections, count / 4));
  const ColumnMoments moments = column_moments(features, rows);
  // The eigenvalues then sum to 1, and no product overflows.
  const auto scale = static_cast<float>(moments.squares > 0 ? 1 / std::sqrt(moments.squares) : 0);
  CenteredRows centered(backend, features, rows, moments.means, scale);

  const OwnedMatrix basis(backend, first_basis(width, directions), directions);
  const OwnedMatrix image(backend, width, directions);
  centered.gram_times(basis.view(), image.view());
  for (int iteration = 0; directions < width && iteration < kIterations; ++iteration) {
    orthonormalize(backend, image.view(), basis.view());
    if (iteration + 1 == kIterations) {
      orthonormalize(backend, basis.view(), image.view());
      orthonormalize(backend, image.view(), basis.view());
    }
    centered.gram_times(basis.view(), image.view());
  }

  const OwnedMatrix within(backend, directions, directions);
  multiply_transposed(backend, basis.view(), image.view(), within.view());
  const EigenPairs pairs = eigen_pairs(within.download(), directions);
  Pca pca = {.means = moments.means, .shares = std::vector<float>(count)};
  std::vector<float> rotation(directions * count);
  for (std::size_t col = 0; col < count && pairs.values[col] > kNoise * pairs.values[0]; ++col) {
    pca.shares[col] = static_cast<float>(pairs.values[col]);
    for (std::size_t row = 0; row < directions; ++row)
      rotation[row * count + col] = static_cast<float>(pairs.vector(col, row));
  }
  const OwnedMatrix components(backend, width, count);
  multiply(backend, basis.view(), OwnedMatrix(backend, rotation, count).view(), components.view());
  pca.components = components.download();
  fix_signs(pca.components, count);
  return pca;
}

DenseFeatures project(Backend& backend, const Pca& pca, const NodeFeatures& features, std::size_t rows) {
  const OwnedMatrix components(backend, pca.components, pca.shares.size());
  return {pca.shares.size(), CenteredRows(backend, features, rows, pca.means).times(components.view())};
}

}  // namespace gnntrain
