#include "encode/normalize.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "io/file.h"
#include "io/spill.h"

namespace gnntrain {
namespace {

constexpr std::size_t kTileValues = std::size_t{1} << 21;
constexpr std::size_t kFewestTileRows = 256;  // Keeps the tiles' partial sums small beside the table.

std::size_t row_count(const NodeFeatures& features) {
  const DenseFeatures& dense = features.dense;
  if (dense.width > 0) return (dense.floats.size() + dense.halves.size()) / dense.width;
  return features.sparse.offsets.empty() ? 0 : features.sparse.offsets.size() - 1;
}

std::size_t tile_rows(const DenseFeatures& dense) {
  return std::max(kFewestTileRows, kTileValues / std::max<std::size_t>(dense.width, 1));
}

void read_row(const DenseFeatures& dense, std::size_t row, float* out) {
  if (dense.halves.empty()) {
    std::copy_n(dense.floats.data() + row * dense.width, dense.width, out);
  } else {
    const std::span<const Half> halves = dense.halves.subspan(row * dense.width, dense.width);
    std::transform(halves.begin(), halves.end(), out, [](Half half) { return to_float(half); });
  }
}

// Calls `visit(begin, end)` on tiles of rows, and lets each go afterwards.
template <class Visit>
void for_each_tile(const DenseFeatures& dense, std::size_t rows, const Visit& visit) {
  parallel_ranges(rows, tile_rows(dense), [&](std::size_t begin, std::size_t end) {
    visit(begin, end);
    const std::size_t first = begin * dense.width;
    const std::size_t count = (end - begin) * dense.width;
    release_mapped_pages(dense.halves.empty() ? bytes_of(dense.floats.subspan(first, count))
                                              : bytes_of(dense.halves.subspan(first, count)));
  });
}

// Copies the features, and calls `change(dense, sparse, columns)` on the copy of each row.
template <class Change>
void rewrite_rows(NodeFeatures& features, const Change& change) {
  const std::size_t rows = row_count(features);
  const std::size_t width = features.dense.width;
  const SparseFeatures& sparse = features.sparse;
  const SpillArray<float> floats(rows * width);
  Array<float> values = Array<float>::copy_of(sparse.values);
  for_each_tile(features.dense, rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      const std::size_t first = sparse.offsets.empty() ? 0 : sparse.offsets[row];
      const std::size_t count = sparse.offsets.empty() ? 0 : sparse.offsets[row + 1] - first;
      read_row(features.dense, row, floats.data() + row * width);
      change(std::span(floats.data() + row * width, width), std::span(values.data() + first, count),
             sparse.columns.subspan(first, count));
    }
  });
  features.dense = {width, floats.share()};
  features.sparse.values = std::move(values);
}

void normalize_rows(NodeFeatures& features) {
  rewrite_rows(features, [](std::span<float> dense, std::span<float> sparse, std::span<const std::uint32_t>) {
    double sum = 0;
    for (const std::span<float> part : {dense, sparse}) {
      for (const float value : part) sum += std::abs(value);
    }
    if (sum == 0) return;
    for (const std::span<float> part : {dense, sparse}) {
      for (float& value : part) value = static_cast<float>(value / sum);
    }
  });
}

void add_column(Scaling& scaling, double mean, double variance) {
  const auto deviation = static_cast<float>(std::sqrt(std::max(variance, 0.0)));
  scaling.mean.push_back(static_cast<float>(mean));
  scaling.deviation.push_back(deviation > 0 ? deviation : 1);
}

// Sums differences from the first row, so a large mean costs no precision and a constant column gives 0.
void measure_dense(const DenseFeatures& dense, std::size_t rows, Scaling& scaling) {
  const std::size_t width = dense.width;
  Array<float> origin(width);
  read_row(dense, 0, origin.data());
  Array<double> sums(divide_up(rows, tile_rows(dense)) * width);
  Array<double> squares(sums.size());
  for_each_tile(dense, rows, [&](std::size_t begin, std::size_t end) {
    const std::size_t base = begin / tile_rows(dense) * width;
    Array<float> values(width);
    for (std::size_t row = begin; row < end; ++row) {
      read_row(dense, row, values.data());
      for (std::size_t column = 0; column < width; ++column) {
        const double difference = static_cast<double>(values[column]) - origin[column];
        sums[base + column] += difference;
        squares[base + column] += difference * difference;
      }
    }
  });
  for (std::size_t column = 0; column < width; ++column) {
    double sum = 0;
    double square = 0;
    for (std::size_t cell = column; cell < sums.size(); cell += width) {
      sum += sums[cell];
      square += squares[cell];
    }
    const double shift = sum / static_cast<double>(rows);
    add_column(scaling, origin[column] + shift, square / static_cast<double>(rows) - shift * shift);
  }
}

void measure_sparse(const SparseFeatures& sparse, std::size_t rows, Scaling& scaling) {
  Array<double> means(sparse.width);
  Array<double> squares(sparse.width);
  Array<std::size_t> stored(sparse.width);
  for (std::size_t entry = 0; entry < sparse.values.size(); ++entry) {
    means[sparse.columns[entry]] += sparse.values[entry];
    ++stored[sparse.columns[entry]];
  }
  for (double& mean : means) mean /= static_cast<double>(rows);
  for (std::size_t entry = 0; entry < sparse.values.size(); ++entry) {
    const double difference = sparse.values[entry] - means[sparse.columns[entry]];
    squares[sparse.columns[entry]] += difference * difference;
  }
  for (std::size_t column = 0; column < sparse.width; ++column) {
    const double from_zeros = static_cast<double>(rows - stored[column]) * means[column] * means[column];
    add_column(scaling, 0, (squares[column] + from_zeros) / static_cast<double>(rows));
  }
}

Scaling standardize(NodeFeatures& features) {
  const std::size_t rows = row_count(features);
  if (rows == 0) return {std::vector(features.width(), 0.0F), std::vector(features.width(), 1.0F)};
  Scaling scaling;
  measure_dense(features.dense, rows, scaling);
  measure_sparse(features.sparse, rows, scaling);
  rescale(features, scaling);
  return scaling;
}

bool is_infinite(Half half) { return (half.bits & 0x7C00U) == 0x7C00U; }

}  // namespace

void rescale(NodeFeatures& features, const Scaling& scaling) {
  rewrite_rows(features,
               [&](std::span<float> dense, std::span<float> sparse, std::span<const std::uint32_t> columns) {
                 for (std::size_t column = 0; column < dense.size(); ++column) {
                   const double centred = static_cast<double>(dense[column]) - scaling.mean[column];
                   dense[column] = static_cast<float>(centred / scaling.deviation[column]);
                 }
                 for (std::size_t entry = 0; entry < sparse.size(); ++entry) {
                   sparse[entry] /= scaling.deviation[dense.size() + columns[entry]];
                 }
               });
}

Scaling normalize(NodeFeatures& features, Normalize method) {
  if (method == Normalize::row) normalize_rows(features);
  return method == Normalize::standard ? standardize(features) : Scaling();
}

void store_as_half(DenseFeatures& dense) {
  if (dense.floats.empty()) return;
  const std::size_t width = dense.width;
  const SpillArray<Half> halves(dense.floats.size());
  for_each_tile(dense, halves.size() / width, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin * width; index < end * width; ++index) {
      halves[index] = to_half(dense.floats[index]);
      if (!is_infinite(halves[index])) continue;
      throw DataError(fmt::format("the feature in row {}, column {} is {}, but float16 holds at most {}",
                                  index / width, index % width, dense.floats[index], kLargestHalf),
                      "set data.normalize to standard, or data.feature_dtype to float32");
    }
  });
  dense = {width, {}, halves.share()};
}

}  // namespace gnntrain
