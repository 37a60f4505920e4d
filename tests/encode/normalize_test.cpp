#include "encode/normalize.h"

#include <doctest/doctest.h>

#include <cmath>

#include "base/parallel.h"
#include "base/random.h"
#include "support/errors.h"
#include "support/values.h"

namespace gnntrain {
namespace {

using testing::values_of;
using Floats = std::vector<float>;

template <class T>
SharedArray<T> shared(const std::vector<T>& values) {
  return Array<T>::copy_of(values);
}

NodeFeatures dense(std::size_t width, const Floats& values) { return {{width, shared(values)}}; }

TEST_CASE("row normalisation divides both parts of a row by its absolute sum, and leaves zeros") {
  NodeFeatures features = dense(2, {1, -1, 0, 0, 0, 3});
  features.sparse = {3, shared<std::uint64_t>({0, 1, 1, 1}), shared<std::uint32_t>({2}), shared<float>({2})};
  const NodeFeatures before = features;
  CHECK(normalize(features, Normalize::row).mean.empty());
  CHECK(values_of(features.dense.floats) == Floats{0.25, -0.25, 0, 0, 0, 1});
  CHECK(values_of(features.sparse.values) == Floats{0.5});
  CHECK(values_of(before.dense.floats) == Floats{1, -1, 0, 0, 0, 3});
}

TEST_CASE("no normalisation makes no copy") {
  NodeFeatures features = dense(1, {1, 2});
  const float* before = features.dense.floats.data();
  normalize(features, Normalize::none);
  CHECK(features.dense.floats.data() == before);
}

TEST_CASE("standardising survives a large mean and a constant column") {
  NodeFeatures features = dense(3, {1, 16'000'000, 0.1F, 5, 16'000'002, 0.1F});
  const Scaling scaling = normalize(features, Normalize::standard);
  CHECK(scaling.mean == Floats{3, 16'000'001, 0.1F});
  CHECK(scaling.deviation == Floats{2, 1, 1});
  CHECK(values_of(features.dense.floats) == Floats{-1, -1, 0, 1, 1, 0});
}

TEST_CASE("standardising scales a sparse column by its deviation over all rows, and keeps it sparse") {
  NodeFeatures features;
  features.sparse = {2, shared<std::uint64_t>({0, 0, 1}), shared<std::uint32_t>({1}), shared<float>({6})};
  const Scaling scaling = normalize(features, Normalize::standard);
  CHECK(scaling.mean == Floats{0, 0});
  CHECK(scaling.deviation == Floats{1, 3});
  CHECK(values_of(features.sparse.values) == Floats{2});
}

TEST_CASE("standardising a large table gives unit columns, with the same bits for any number of threads") {
  constexpr std::size_t kWidth = 1000;
  constexpr std::size_t kRows = 4500;
  Floats values(kRows * kWidth);
  for (std::uint32_t index = 0; index < values.size(); ++index) {
    values[index] = 7 + 3 * unit_interval(random_words({}, index)[0]);
  }
  NodeFeatures serial = dense(kWidth, values);
  NodeFeatures threaded = serial;
  with_threads(1, [&] { normalize(serial, Normalize::standard); });
  with_threads(5, [&] { normalize(threaded, Normalize::standard); });
  CHECK(values_of(serial.dense.floats) == values_of(threaded.dense.floats));
  double sum = 0;
  double squares = 0;
  for (std::size_t index = kWidth - 1; index < values.size(); index += kWidth) {
    sum += serial.dense.floats[index];
    squares += std::pow(serial.dense.floats[index], 2);
  }
  CHECK(sum / kRows == doctest::Approx(0));
  CHECK(squares / kRows == doctest::Approx(1));
}

TEST_CASE("features stored as float16 are rounded, and can still be normalised") {
  NodeFeatures features = dense(2, {1.0001F, 3, -65504, 0});
  store_as_half(features.dense);
  CHECK(features.dense.floats.empty());
  REQUIRE(features.dense.halves.size() == 4);
  CHECK(to_float(features.dense.halves[2]) == -65504);
  normalize(features, Normalize::row);
  CHECK(features.dense.halves.empty());
  CHECK(values_of(features.dense.floats) == Floats{0.25, 0.75, -1, 0});
}

TEST_CASE("a feature too large for float16 stops with its row and column") {
  NodeFeatures features = dense(2, {1, 2, 70000, 4});
  CHECK(testing::contains(testing::error_text<DataError>([&] { store_as_half(features.dense); }),
                          "row 1, column 0 is 70000"));
}

}  // namespace
}  // namespace gnntrain
