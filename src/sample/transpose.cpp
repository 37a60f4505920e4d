#include "sample/transpose.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sample/id_map.h"

namespace gnntrain {
namespace {

// A counting sort of the entries by column. Calls `place(from, to)` for each.
template <class Place>
void sort_by_column(const BatchBuffer& buffer, const SparseSlices& matrix, std::size_t rows,
                    const SparseSlices& result, const Place& place) {
  const std::uint32_t* offsets = buffer.host(matrix.offsets).data();
  const std::uint32_t* columns = buffer.host(matrix.columns).data();
  const std::span<std::uint32_t> starts = buffer.host(result.offsets);
  std::uint32_t* const result_rows = buffer.host(result.columns).data();

  // A column's cursor is kept in the next column's start, which is where it comes to rest.
  const std::span<std::uint32_t> cursors = starts.subspan(1);
  std::fill(starts.begin(), starts.end(), 0);
  for (std::size_t entry = 0; entry < offsets[rows]; ++entry) ++cursors[columns[entry]];
  std::uint32_t total = 0;
  for (std::uint32_t& cursor : cursors) total += std::exchange(cursor, total);
  for (std::uint32_t row = 0; row < rows; ++row) {
    for (std::uint32_t entry = offsets[row], end = offsets[row + 1]; entry < end; ++entry) {
      const std::uint32_t to = cursors[columns[entry]]++;
      result_rows[to] = row;
      place(entry, to);
    }
  }
}

}  // namespace

SparseSlices add_transposed(BatchBuffer& buffer, const SparseSlices& matrix, std::size_t width) {
  const SparseSlices result = {buffer.add<std::uint32_t>(width + 1),
                               buffer.add<std::uint32_t>(matrix.columns.count),
                               buffer.add<float>(matrix.columns.count)};
  const std::span<const float> weights = buffer.host(matrix.weights);
  const std::span<float> moved = buffer.host(result.weights);
  sort_by_column(buffer, matrix, matrix.offsets.count - 1, result,
                 [&](std::uint32_t from, std::uint32_t to) { moved[to] = weights[from]; });
  return result;
}

TransposedBags add_transposed_bags(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows,
                                   std::size_t width) {
  const std::size_t entries = buffer.host(bags.offsets)[rows];
  const TransposedBags result = {
      {buffer.add<std::uint32_t>(width + 1), buffer.add<std::uint32_t>(entries), {}},
      buffer.add<std::uint32_t>(entries)};
  const std::span<std::uint32_t> order = buffer.host(result.order);
  sort_by_column(buffer, bags, rows, result.entries,
                 [&](std::uint32_t from, std::uint32_t to) { order[to] = from; });
  return result;
}

SparseSlices add_places_of(BatchBuffer& buffer, Slice<std::uint32_t> values, std::size_t width) {
  const SparseSlices one_each = {buffer.add<std::uint32_t>(values.count + 1), values,
                                 buffer.add<float>(values.count)};
  std::iota(buffer.host(one_each.offsets).begin(), buffer.host(one_each.offsets).end(), 0);
  std::ranges::fill(buffer.host(one_each.weights), 1.0F);
  return add_transposed(buffer, one_each, width);
}

TransposedBags add_occurring_columns(BatchBuffer& buffer, const SparseSlices& bags, std::size_t rows) {
  const Slice<std::uint32_t> places = buffer.add<std::uint32_t>(buffer.host(bags.offsets)[rows]);
  std::ranges::copy(buffer.host(bags.columns).first(places.count), buffer.host(places).begin());
  thread_local IdMap columns(0, IdMap::Kind::hashed);
  columns.clear();
  columns.relabel(buffer.host(places));
  TransposedBags result = add_transposed_bags(buffer, {bags.offsets, places}, rows, columns.nodes().size());
  result.columns = buffer.add_copy(columns.nodes().data(), columns.nodes().size());
  return result;
}

}  // namespace gnntrain
