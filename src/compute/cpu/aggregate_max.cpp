// A segment's result is its largest values followed by their counts, so that a hub's pieces can be merged.
#include <algorithm>
#include <limits>

#include "compute/cpu/ops.h"
#include "compute/cpu/segments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/aggregate_max.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::Segments;
using cpu::Tile;

// The place of the row that an entry some way ahead names.
HWY_INLINE std::size_t row_ahead(const SparseRows& sparse, std::size_t entry, std::size_t cols) {
  constexpr std::size_t kRowsAhead = 8;
  return sparse.columns.address()[std::min(entry + kRowsAhead, sparse.entries - 1)] * cols;
}

void find_largest(const AggregateMax& op, Segments segments, Tile out) {
  const std::size_t cols = op.input.cols;
  const std::uint32_t* columns = op.sparse.columns.address();
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    const std::size_t begin = segments.begin(index);
    const std::size_t end = segments.end(index);
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const float* table = op.input.data.address() + col;
      Floats largest = splat(begin < end ? -std::numeric_limits<float>::infinity() : 0);
      Floats ties = splat(0);
      for (std::size_t entry = begin; entry < end; ++entry) {
        __builtin_prefetch(table + row_ahead(op.sparse, entry, cols));
        const Floats values = load(table + columns[entry] * cols, cols - col);
        ties = hn::IfThenZeroElse(hn::Gt(values, largest), ties);
        largest = hn::Max(largest, values);
        ties = hn::Add(ties, hn::IfThenElseZero(hn::Eq(values, largest), splat(1)));
      }
      store(largest, out.row(index) + col, cols - col);
      store(ties, out.row(index) + cols + col, cols - col);
    }
  }
}

void sum_won_gradients(const AggregateMaxBackward& op, Segments segments, Tile out) {
  const std::size_t cols = op.input.cols;
  for (std::size_t index = 0; index < segments.rows.count; ++index) {
    const float* own = op.input.row(segments.rows.first + index).address();
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const std::size_t count = cols - col;
      const Floats values = load(own + col, count);
      Floats sums = splat(0);
      for (std::size_t entry = segments.begin(index), end = segments.end(index); entry < end; ++entry) {
        const std::size_t ahead = row_ahead(op.transposed, entry, cols) + col;
        for (const auto& table : {op.output, op.ties, op.gradient})
          __builtin_prefetch(table.address() + ahead);
        const std::size_t at = op.transposed.columns.address()[entry] * cols + col;
        const Floats shares =
            hn::Div(load(op.gradient.address() + at, count), load(op.ties.address() + at, count));
        sums =
            hn::Add(sums, hn::IfThenElseZero(hn::Eq(values, load(op.output.address() + at, count)), shares));
      }
      store(sums, out.row(index) + col, count);
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(find_largest);
HWY_EXPORT(sum_won_gradients);

}  // namespace

void cpu::run(const AggregateMax& op, Array<float>& scratch) {
  const std::size_t cols = op.output.cols;
  const auto merge = [&](const float* piece, float* total) {
    for (std::size_t col = 0; col < cols; ++col) {
      take_larger(total[col], total[cols + col], piece[col], piece[cols + col]);
    }
  };
  const auto finish = [&](RowRange rows, Tile results) {
    for (std::size_t index = 0; index < rows.count; ++index) {
      const std::size_t at = (rows.first + index) * cols;
      std::copy_n(results.row(index), cols, op.output.data.address() + at);
      if (op.ties) std::copy_n(results.row(index) + cols, cols, op.ties.address() + at);
    }
  };
  reduce_segments(
      op.sparse, 2 * cols,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(find_largest)
        (op, segments, out);
      },
      merge, finish, scratch);
}

void cpu::run(const AggregateMaxBackward& op, Array<float>& scratch) {
  sum_segments(
      op.transposed,
      [&](Segments segments, Tile out) {
        HWY_DYNAMIC_DISPATCH(sum_won_gradients)
        (op, segments, out);
      },
      {.addend = op.input_gradient.slice(0, op.rows_to_add)}, op.input_gradient, scratch);
}

}  // namespace gnntrain
#endif
