// Reductions in which a thread takes one column: of a sparse matrix's rows, and of a dense matrix.
//
// What is reduced is a class with
//   Sum                    which starts empty and has add(Sum),
//   term(row, entry, col)  or term(row, col) for a dense matrix, which gives a Sum, and
//   finish(row, col, Sum)  or finish(col, float).
#pragma once

#include <algorithm>

#include "compute/ops.h"
#include "kernels/launch.h"

namespace gnntrain::cuda {

// A hub would keep its threads busy long after the rest, so its whole pieces of kPiece entries are reduced
// first, each by threads of its own. No list of hubs is needed. A piece holds exactly one entry
// (p + 1) * kPiece - 1, so piece p looks up that entry's row, and a row that starts at entry s finds its
// pieces' results from s / kPiece on.
inline constexpr std::uint32_t kPiece = 128;

constexpr std::uint32_t piece_count(std::uint32_t entries) {
  return entries < 2 * kPiece ? 0 : entries / kPiece;
}

// Of all its rows.
constexpr std::size_t most_pieces(const SparseRows& sparse) {
  return piece_count(sparse.longest) == 0 ? 0 : piece_count(low_word(sparse.entries));
}

// The last row that starts at or before `entry`.
__device__ __forceinline__ std::size_t row_holding(const SparseRows& sparse, std::size_t entry) {
  std::size_t row = 0;
  for (std::size_t span = sparse.rows; span > 1; span -= span / 2) {
    if (sparse.offsets.address()[row + span / 2] <= entry) row += span / 2;
  }
  return row;
}

struct Total {
  float value = 0;

  __device__ __forceinline__ void add(Total other) { value += other.value; }
};

// Whether its terms are several loads each, and need that many more registers.
template <class Reducer>
inline constexpr bool kIsWide = sizeof(typename Reducer::Sum) >= 32;

// Several terms are asked for before the first is added, since each waits on memory. Under a branch the
// compiler would put off their loads, so the last round is filled up with the last entry.
template <class Reducer>
__device__ __forceinline__ void add_terms(typename Reducer::Sum& sum, const Reducer& reducer, std::size_t row,
                                          std::uint32_t begin, std::uint32_t end, std::size_t col) {
  constexpr unsigned kInFlight = kIsWide<Reducer> ? 2 : 4;
  GNNTRAIN_NO_UNROLL
  for (std::size_t entry = begin; entry < end; entry += kInFlight) {
    typename Reducer::Sum terms[kInFlight];
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next)
      terms[next] = reducer.term(row, entry + next < end ? entry + next : end - 1, col);
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next)
      sum.add(entry + next < end ? terms[next] : typename Reducer::Sum());
  }
}

template <class Reducer>
__global__ void __launch_bounds__(kBlockThreads, kIsWide<Reducer> ? 2 : 3)
    reduce_pieces_kernel(const SparseRows sparse, std::size_t cols, const Reducer reducer,
                         typename Reducer::Sum* pieces) {
  const std::size_t piece = thread_item() / cols;
  const std::size_t col = thread_item() % cols;
  if (piece >= sparse.entries / kPiece) return;
  const std::size_t row = row_holding(sparse, (piece + 1) * kPiece - 1);
  const std::uint32_t* bounds = sparse.offsets.address() + row;
  const std::size_t within_row = piece - bounds[0] / kPiece;
  if (within_row >= piece_count(bounds[1] - bounds[0])) return;
  const std::size_t first = bounds[0] + within_row * kPiece;
  typename Reducer::Sum sum;
  add_terms(sum, reducer, row, low_word(first), low_word(first) + kPiece, col);
  pieces[thread_item()] = sum;
}

template <class Reducer>
__global__ void __launch_bounds__(kBlockThreads)
    reduce_entries_kernel(const SparseRows sparse, std::size_t cols, const Reducer reducer,
                          const typename Reducer::Sum* pieces) {
  const std::size_t row = thread_item() / cols;
  const std::size_t col = thread_item() % cols;
  if (row >= sparse.rows) return;
  const std::uint32_t start = sparse.offsets.address()[row];
  const std::uint32_t end = sparse.offsets.address()[row + 1];
  const std::uint32_t reduced = piece_count(end - start);
  typename Reducer::Sum sum;
  for (std::uint32_t piece = 0; piece < reduced; ++piece)
    sum.add(pieces[(start / kPiece + piece) * cols + col]);
  add_terms(sum, reducer, row, start + reduced * kPiece, end, col);
  reducer.finish(row, col, sum);
}

// Takes the queue's `partial_sums`. `traffic` is that of the reducer's terms and results.
template <class Reducer>
void reduce_entries(Queue& queue, Traffic traffic, const SparseRows& sparse, std::size_t cols,
                    const Reducer& reducer) {
  const std::size_t count = most_pieces(sparse) * cols;
  auto* pieces = queue.partial_sums.take<typename Reducer::Sum>(count);
  launch(queue, {"long rows", 0, count * sizeof *pieces}, reduce_pieces_kernel<Reducer>, a_thread_each(count),
         sparse, cols, reducer, pieces);
  traffic.read += offset_bytes(sparse);
  launch(queue, traffic, reduce_entries_kernel<Reducer>, a_thread_each(sparse.rows * cols), sparse, cols,
         reducer, pieces);
}

// Part p takes the rows p, p + parts.rows and so on.
template <class Reducer>
__global__ void __launch_bounds__(kBlockThreads)
    sum_parts_kernel(std::size_t rows, const Reducer reducer, const DeviceMatrix parts) {
  if (thread_item() >= parts.size()) return;
  float sum = 0;
  for (std::size_t row = thread_item() / parts.cols; row < rows; row += parts.rows) {
    sum += reducer.term(row, thread_item() % parts.cols);
  }
  parts.data.address()[thread_item()] = sum;
}

template <class Reducer>
__global__ void __launch_bounds__(kBlockThreads)
    sum_columns_kernel(const Reducer reducer, const ConstMatrix parts) {
  const std::size_t col = thread_item();
  if (col >= parts.cols) return;
  double sum = 0;
  for (std::size_t part = 0; part < parts.rows; ++part) sum += parts.row(part).address()[col];
  reducer.finish(col, static_cast<float>(sum));
}

// The terms are floats, for which `read` bytes are read. Takes the queue's `partial_sums`.
template <class Reducer>
void sum_columns(Queue& queue, std::size_t read, std::size_t rows, std::size_t cols, const Reducer& reducer) {
  // Enough threads to fill a GPU, and few enough parts that they are quick to add up.
  const std::size_t count = std::min<std::size_t>(divide_up(rows, 16), 512);
  const DeviceMatrix parts = {DevicePtr(queue.partial_sums.take<float>(count * cols)), count, cols};
  launch(queue, {"column parts", read, bytes_of(parts)}, sum_parts_kernel<Reducer>,
         a_thread_each(parts.size()), rows, reducer, parts);
  // A reducer writes up to three numbers for a column.
  launch(queue, {"column sums", bytes_of(parts), words(3 * cols)}, sum_columns_kernel<Reducer>,
         a_thread_each(cols), reducer, ConstMatrix(parts));
}

// For a gradient that is added to in its leading rows.
__device__ __forceinline__ void put(const DeviceMatrix& matrix, std::size_t rows_to_add, std::size_t row,
                                    std::size_t col, float value) {
  float& element = matrix.row(row).address()[col];
  element = row < rows_to_add ? element + value : value;
}

}  // namespace gnntrain::cuda
