// Bias, activation and dropout, forwards and backwards, on tiles that are still in the cache.
#pragma once

#include <cstddef>

#include "compute/cpu/tile.h"
#include "compute/ops.h"

namespace gnntrain::cpu {

// Writes `rows` of `output` from z, whose first row goes with the first of them.
void finish_rows(const Epilogue& epilogue, const float* z, std::size_t z_stride, RowRange rows,
                 MixedMatrix output);

// Columns of a gradient. `first` is a multiple of kWordBits.
struct ColumnRange {
  std::size_t first = 0;
  std::size_t count = 0;
};

// Writes that part of the gradient of z to `out`, and adds its column sums to `sums` if given. `values` has
// the whole `rows`, in place of the gradient's own.
void gate_rows(const GatedGradient& gradient, const float* values, std::size_t stride, RowRange rows,
               ColumnRange columns, Tile out, float* sums);

void run(const Elementwise& op);
void run(const EpilogueBackward& op, Array<float>& scratch);

}  // namespace gnntrain::cpu
