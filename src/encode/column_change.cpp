#include "encode/column_change.h"

#include <algorithm>
#include <numeric>

#include "base/permutation.h"

namespace gnntrain {
namespace {

std::vector<std::uint32_t> donors_of(std::size_t rows, const ColumnChange& change) {
  std::vector<std::uint32_t> donors(rows);
  std::iota(donors.begin(), donors.end(), 0);
  if (change.shuffle && rows > 0) Permutation(low_word(rows), *change.shuffle).list(0, donors);
  return donors;
}

SparseFeatures with_changed_words(const SparseFeatures& sparse, std::size_t first,
                                  const ColumnChange& change) {
  Array<std::uint64_t> offsets(1);
  Array<std::uint32_t> columns;
  Array<float> values;
  const auto copy = [&](std::size_t row, std::size_t from, std::size_t to) {
    for (std::size_t at = sparse.offsets[row]; at < sparse.offsets[row + 1]; ++at) {
      if (sparse.columns[at] < from || sparse.columns[at] >= to) continue;
      columns.push_back(sparse.columns[at]);
      values.push_back(sparse.values[at]);
    }
  };
  for (const std::uint32_t donor : donors_of(sparse.offsets.size() - 1, change)) {
    const std::size_t row = offsets.size() - 1;
    copy(row, 0, first);
    if (!std::ranges::binary_search(change.rows, row)) copy(donor, first, first + change.width);
    copy(row, first + change.width, sparse.width);
    offsets.push_back(columns.size());
  }
  return {sparse.width, std::move(offsets), std::move(columns), std::move(values)};
}

template <class T>
SharedArray<T> with_changed_numbers(const SharedArray<T>& values, std::size_t stride,
                                    const ColumnChange& change) {
  Array<T> copy = Array<T>::copy_of(values);
  change_columns<T>(copy, stride, change, T());
  return copy;
}

}  // namespace

template <class T>
void change_columns(std::span<T> values, std::size_t stride, const ColumnChange& change, T blank) {
  const std::size_t rows = values.size() / stride;
  const auto own = [&](std::size_t row) {
    return values.begin() + static_cast<std::ptrdiff_t>(row * stride + change.first);
  };
  if (!change.shuffle) {
    for (std::size_t at = 0; at < change.rows.size() && rows > 0; ++at)
      std::fill_n(own(change.rows[at]), change.width, blank);
    return;
  }
  std::vector<T> drawn;
  for (const std::uint32_t donor : donors_of(rows, change))
    std::copy_n(own(donor), change.width, std::back_inserter(drawn));
  for (std::size_t row = 0; row < rows; ++row)
    std::copy_n(&drawn[row * change.width], change.width, own(row));
}

template void change_columns(std::span<float>, std::size_t, const ColumnChange&, float);
template void change_columns(std::span<std::uint32_t>, std::size_t, const ColumnChange&, std::uint32_t);

NodeFeatures changed(const NodeFeatures& features, const ColumnChange& change) {
  NodeFeatures result = features;
  const DenseFeatures& dense = features.dense;
  if (change.first >= dense.width) {
    result.sparse = with_changed_words(features.sparse, change.first - dense.width, change);
  } else {
    result.dense = {dense.width, with_changed_numbers(dense.floats, dense.width, change),
                    with_changed_numbers(dense.halves, dense.width, change)};
  }
  return result;
}

}  // namespace gnntrain
