// Shares the rows of a sparse matrix among threads, in tasks of equal size however uneven the rows are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/array.h"
#include "base/function_ref.h"
#include "compute/cpu/tile.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

// A row of at least twice this many entries is a hub. It is taken in pieces of this length, by as many
// threads as are free, and the pieces' results are merged in order.
inline constexpr std::size_t kHubPiece = 1024;

// Some whole rows, or one piece of a hub.
struct Segments {
  RowRange rows;
  const std::uint32_t* offsets = nullptr;  // rows.count + 1 of them.

  std::size_t begin(std::size_t index) const { return offsets[index]; }
  std::size_t end(std::size_t index) const { return offsets[index + 1]; }
};

// Writes a row of the tile for each of the segments.
using Reduce = FunctionRef<void(Segments, Tile)>;
// Takes a later piece's result into the total of those before it.
using Merge = FunctionRef<void(const float* piece, float* total)>;

// Covers every entry once. `cost` is about the number of values that `visit` handles for one.
void for_each_segment(const SparseRows& sparse, std::size_t cost, FunctionRef<void(Segments)> visit);

// Reduces each row to `width` values, which `finish` gets for a tile of rows at a time.
void reduce_segments(const SparseRows& sparse, std::size_t width, Reduce reduce, Merge merge,
                     FunctionRef<void(RowRange, Tile)> finish, Array<float>& scratch);

// output = epilogue(z), where `sum` gives z's rows.
void sum_segments(const SparseRows& sparse, Reduce sum, const Epilogue& epilogue, MixedMatrix output,
                  Array<float>& scratch);

}  // namespace gnntrain::cpu
