// The expected values are NumPy 2.4's, in double precision: `linalg.svd` of the centered table, and
// `linalg.solve` of the normal equations.
#include "base/parallel.h"
#include "doctor/numbers.h"
#include "linalg/pca.h"
#include "linalg/ridge.h"
#include "support/backends.h"
#include "support/graphs.h"

namespace gnntrain::testing {
namespace {

// Mostly zero, and smaller in each column than in the one before.
float cell(std::size_t row, std::size_t col) {
  const std::size_t value = (row * row * 7 + row * col * 13 + col * col * 5 + row / 3 * (col + 1)) % 101;
  return value < 30 ? static_cast<float>(value + 1) * 8 / static_cast<float>(8 + col * col) : 0;
}

NodeFeatures table(std::size_t rows, std::size_t dense, std::size_t sparse,
                   FunctionRef<float(std::size_t, std::size_t)> at) {
  std::vector<float> floats;
  std::vector<std::uint64_t> offsets = {0};
  std::vector<std::uint32_t> columns;
  std::vector<float> values;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t col = 0; col < dense; ++col) floats.push_back(at(row, col));
    for (std::uint32_t col = 0; col < sparse; ++col) {
      if (at(row, dense + col) == 0) continue;
      columns.push_back(col);
      values.push_back(at(row, dense + col));
    }
    offsets.push_back(columns.size());
  }
  return {{dense, shared(floats)}, {sparse, shared(offsets), shared(columns), shared(values)}};
}

NodeFeatures table(std::size_t rows, std::size_t dense, std::size_t sparse) {
  return table(rows, dense, sparse, [](std::size_t row, std::size_t col) { return cell(row, col); });
}

// `ends` are the first three coordinates of the first row and of the last.
void check_pca(Backend& backend, const NodeFeatures& features, std::size_t rows, std::size_t count,
               const std::vector<double>& shares, const std::vector<double>& ends) {
  const Pca pca = fit_pca(backend, features, rows, count);
  CHECK(worst_error(std::vector(pca.shares.begin(), pca.shares.begin() + 5), shares) < 1e-5);
  const SharedArray<float> all = project(backend, pca, features, rows).floats;
  const std::span<const float> last = all.last(count);
  CHECK(worst_error(std::vector{all[0], all[1], all[2], last[0], last[1], last[2]}, ends) < 1e-4);
}

const std::vector kShares = {0.3532046, 0.324677, 0.1571203, 0.08947868, 0.0230826};
const std::vector kEnds = {0.3713541, -2.75008, 11.18529, -4.158708, 14.52273, -3.137573};

}  // namespace

TEST_CASE("principal components are NumPy's, of dense, sparse and mixed features" * uses_gpu()) {
  for (const std::size_t dense : {40U, 0U, 3U}) {
    for (const std::size_t count : {5U, 40U})
      check_pca(*make_cpu_backend(), table(150, dense, 40 - dense), 150, count, kShares, kEnds);
  }
  for_each_backend([](Backend& backend) { check_pca(backend, table(150, 3, 37), 150, 5, kShares, kEnds); });
}

TEST_CASE("principal components of several chunks are NumPy's, on any number of threads") {
  const NodeFeatures features = table(70'000, 3, 37);
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  check_pca(*backend, features, 70'000, 5, {0.3674973, 0.3088964, 0.1505439, 0.08040337, 0.03536891},
            {-3.945497, 1.676515, 10.90424, -4.225654, -4.89015, -2.724407});
  const auto fit_on = [&](std::size_t threads) {
    Pca pca;
    with_threads(threads, [&] { pca = fit_pca(*backend, features, 70'000, 5); });
    return pca.components;
  };
  CHECK((fit_on(1) == fit_on(5)));
}

TEST_CASE("principal components stand huge values, and are zero past the rank") {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  const NodeFeatures huge =
      table(150, 40, 0, [](std::size_t row, std::size_t col) { return cell(row, col) * 1e25F; });
  const std::vector<float> shares = fit_pca(*backend, huge, 150, 5).shares;
  CHECK(worst_error(shares, kShares) < 1e-5);

  const NodeFeatures repeats =
      table(150, 30, 10, [](std::size_t row, std::size_t col) { return cell(row, col % 2); });
  const Pca two = fit_pca(*backend, repeats, 150, 4);
  CHECK(two.shares[0] + two.shares[1] == doctest::Approx(1).epsilon(1e-5));
  CHECK(two.shares[2] == 0);
  CHECK(two.components[2] == 0);

  const NodeFeatures constant =
      table(9, 40, 0, [](std::size_t /*row*/, std::size_t /*col*/) { return 3.0F; });
  CHECK((fit_pca(*backend, constant, 9, 2).components == std::vector<float>(80)));
}

TEST_CASE("ridge regression is NumPy's, under a light and a heavy penalty" * uses_gpu()) {
  std::vector<float> targets;
  for (std::size_t row = 0; row < 148; ++row)
    targets.insert(targets.end(), {10 * cell(row, 10), 10 * cell(row, 11)});
  const DenseFeatures unseen =
      table(2, 6, 0, [](std::size_t row, std::size_t col) { return cell(148 + row, col); }).dense;
  for_each_backend([&](Backend& backend) {
    const Ridge ridge(backend, table(148, 6, 0).dense, targets);
    const auto predictions = [&](double penalty) {
      const Array<float> values = ridge.predict(unseen, penalty);
      return std::vector(values.begin(), values.end());
    };
    CHECK(worst_error(predictions(1), std::vector{4.48389, 2.50696, 2.935614, 1.360426}) < 1e-5);
    CHECK(worst_error(predictions(5000), std::vector{4.725735, 2.184461, 3.613144, 1.408878}) < 1e-5);
  });
}

}  // namespace gnntrain::testing
