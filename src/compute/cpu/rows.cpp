// These are bound by memory, so the compiler's own vectors will do.
#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "compute/cpu/dense_walk.h"
#include "compute/cpu/ops.h"

namespace gnntrain::cpu {

void run(const ScaleRows& op) {
  const float factor = 1 + *op.excess.address();
  const auto scale = [&](RowRange rows, Tile out) {
    for (std::size_t index = 0; index < rows.count; ++index) {
      const float* values = op.input.row(rows.first + index).address();
      std::transform(values, values + op.input.cols, out.row(index),
                     [factor](float value) { return factor * value; });
    }
  };
  map_rows(scale, op.epilogue, op.output);
}

void run(const Dot& op, Array<float>& scratch) {
  const std::size_t cols = op.left.cols;
  const auto add = [&](RowRange rows, float* sums) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      const float* left = op.left.row(row).address();
      const float* right = op.right.address() + row * cols;
      for (std::size_t col = 0; col < cols; ++col) sums[col] += left[col] * right[col];
    }
  };
  const float* sums = sum_over_rows(op.left.rows, cols, add, scratch);
  *op.output.address() = static_cast<float>(std::accumulate(sums, sums + cols, 0.0));
}

void run(const CopyBlock& op) {
  constexpr std::size_t kRows = 1024;
  parallel_ranges(op.rows, kRows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) std::copy_n(op.source(row), op.cols, op.target(row));
  });
}

void run(const JoinColumns& op) {
  const std::uint32_t* offsets = op.sparse.offsets.address();
  const auto join = [&](RowRange rows, Tile out) {
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      float* rest = std::copy_n(op.dense.row(row).address(), op.dense.cols, out.row(row - rows.first));
      std::fill_n(rest, op.output.cols - op.dense.cols, 0.0F);
      for (std::size_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
        rest[op.sparse.columns.address()[entry]] += op.sparse.weights.address()[entry];
      }
    }
  };
  map_rows(join, {}, op.output);
}

}  // namespace gnntrain::cpu
