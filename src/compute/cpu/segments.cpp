#include "compute/cpu/segments.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"

namespace gnntrain::cpu {
namespace {

constexpr std::size_t kTileRows = 32;

thread_local Array<float> tile_storage;

// Tasks have equal shares of the rows and entries together.
void for_each_tile(const SparseRows& sparse, std::size_t cost, FunctionRef<void(RowRange)> body) {
  const std::uint32_t* offsets = sparse.offsets.address();
  const std::size_t task_size = 4 * rows_per_task(std::max(cost, kLineFloats));
  const auto first_row = [&](std::size_t task) {
    const auto costs_less = [&](const std::uint32_t& offset) {
      return offset + static_cast<std::size_t>(&offset - offsets) < task * task_size;
    };
    return static_cast<std::size_t>(std::partition_point(offsets, offsets + sparse.rows, costs_less) -
                                    offsets);
  };
  parallel_for(divide_up(sparse.rows + sparse.entries, task_size), [&](std::size_t task) {
    const std::size_t end = first_row(task + 1);
    for (std::size_t first = first_row(task); first < end; first += kTileRows) {
      body({first, std::min(kTileRows, end - first)});
    }
  });
}

// Calls `plain(segments)` for the runs of ordinary rows, and `hub(row)` for the rows between them.
template <class Plain, class Hub>
void split_at_hubs(const SparseRows& sparse, RowRange rows, const Plain& plain, const Hub& hub) {
  const std::uint32_t* offsets = sparse.offsets.address();
  std::size_t done = rows.first;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    if (offsets[row + 1] - offsets[row] < 2 * kHubPiece) continue;
    plain(Segments{{done, row - done}, offsets + done});
    hub(row);
    done = row + 1;
  }
  plain(Segments{{done, rows.end() - done}, offsets + done});
}

// The last piece takes the remainder. No piece is shorter than kHubPiece, so dividing its start by that
// gives it a number that no other piece of any hub has. Returns the numbers of this one's.
RowRange for_each_piece(const SparseRows& sparse, std::size_t row, FunctionRef<void(Segments)> body) {
  const std::size_t begin = sparse.offsets.address()[row];
  const std::size_t end = sparse.offsets.address()[row + 1];
  const std::size_t count = (end - begin) / kHubPiece;
  parallel_for(count, [&](std::size_t piece) {
    const std::size_t start = begin + piece * kHubPiece;
    const std::array bounds = {low_word(start), low_word(piece + 1 < count ? start + kHubPiece : end)};
    body({{row, 1}, bounds.data()});
  });
  return {begin / kHubPiece, count};
}

struct RowReduction {
  const SparseRows& sparse;
  std::size_t width;
  Reduce reduce;
  Merge merge;
  Tile pieces;

  void run(RowRange rows, Tile out) const {
    split_at_hubs(
        sparse, rows,
        [&](Segments segments) {
          reduce(segments, {out.row(segments.rows.first - rows.first), out.stride});
        },
        [&](std::size_t row) { run_hub(row, out.row(row - rows.first)); });
  }

  void run_hub(std::size_t row, float* out) const {
    const RowRange numbers = for_each_piece(sparse, row, [&](Segments piece) {
      reduce(piece, {pieces.row(piece.begin(0) / kHubPiece), pieces.stride});
    });
    std::copy_n(pieces.row(numbers.first), width, out);
    for (std::size_t piece = numbers.first + 1; piece < numbers.end(); ++piece) merge(pieces.row(piece), out);
  }
};

Tile room_for_pieces(const SparseRows& sparse, std::size_t width, Array<float>& scratch) {
  return scratch_tile(scratch, sparse.entries / kHubPiece, width);
}

}  // namespace

void for_each_segment(const SparseRows& sparse, std::size_t cost, FunctionRef<void(Segments)> visit) {
  for_each_tile(sparse, cost, [&](RowRange rows) {
    split_at_hubs(sparse, rows, visit, [&](std::size_t row) { for_each_piece(sparse, row, visit); });
  });
}

void reduce_segments(const SparseRows& sparse, std::size_t width, Reduce reduce, Merge merge,
                     FunctionRef<void(RowRange, Tile)> finish, Array<float>& scratch) {
  const RowReduction reduction = {sparse, width, reduce, merge, room_for_pieces(sparse, width, scratch)};
  for_each_tile(sparse, width, [&](RowRange rows) {
    const Tile results = scratch_tile(tile_storage, kTileRows, width);
    reduction.run(rows, results);
    finish(rows, results);
  });
}

void sum_segments(const SparseRows& sparse, Reduce sum, const Epilogue& epilogue, MixedMatrix output,
                  Array<float>& scratch) {
  const std::size_t width = output.cols;
  const auto add = [&](const float* piece, float* total) {
    for (std::size_t col = 0; col < width; ++col) total[col] += piece[col];
  };
  if (output.is_bf16 || !epilogue.changes_nothing()) {
    const auto finish = [&](RowRange rows, Tile z) { finish_rows(epilogue, z.data, z.stride, rows, output); };
    return reduce_segments(sparse, width, sum, add, finish, scratch);
  }
  const RowReduction reduction = {sparse, width, sum, add, room_for_pieces(sparse, width, scratch)};
  for_each_tile(sparse, width, [&](RowRange rows) {
    reduction.run(rows, {output.floats().row(rows.first).address(), width});
  });
}

}  // namespace gnntrain::cpu
