// Layer norm and batch norm. A variance is summed about a mean that is already known, so a large mean costs
// no precision.
#include <algorithm>
#include <cmath>

#include "compute/cpu/dense_walk.h"
#include "compute/cpu/ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/norm.cpp"
#include <hwy/foreach_target.h>

#include "compute/cpu/simd_inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnntrain::HWY_NAMESPACE {
namespace {

using cpu::RowRange;
using cpu::Tile;

// A row of the input, as the statistics standardise it.
class StandardRow {
 public:
  template <class NormOp>
  StandardRow(const NormOp& op, std::size_t row)
      : values_(op.input.row(row).address()),
        by_column_(op.norm == Norm::batch),
        means_(op.statistics.means.address() + (by_column_ ? 0 : row)),
        scales_(op.statistics.scales.address() + (by_column_ ? 0 : row)) {}

  HWY_INLINE Floats scales(std::size_t col, std::size_t count) const {
    return by_column_ ? load(scales_ + col, count) : splat(*scales_);
  }
  HWY_INLINE Floats centered(std::size_t col, std::size_t count) const {
    return hn::Sub(load(values_ + col, count), by_column_ ? load(means_ + col, count) : splat(*means_));
  }
  HWY_INLINE Floats at(std::size_t col, std::size_t count) const {
    return hn::Mul(centered(col, count), scales(col, count));
  }

 private:
  const float* values_;
  bool by_column_;
  const float* means_;
  const float* scales_;
};

HWY_INLINE void find_row_statistics(const ApplyNorm& op, std::size_t row) {
  const float* values = op.input.row(row).address();
  const auto size = static_cast<float>(op.input.cols);
  const float mean =
      sum_columns(op.input.cols, [&](std::size_t col, std::size_t count, Floats sums)
                                     HWY_ATTR { return hn::Add(sums, load(values + col, count)); }) /
      size;
  const float squares =
      sum_columns(op.input.cols, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
        Floats centered = hn::Sub(load(values + col, count), splat(mean));
        if (count < kLanes) centered = hn::IfThenElseZero(hn::FirstN(kFloats, count), centered);
        return hn::MulAdd(centered, centered, sums);
      });
  op.statistics.means.address()[row] = mean;
  op.statistics.scales.address()[row] = 1 / std::sqrt(squares / size + kNormEpsilon);
}

void normalize_rows(const ApplyNorm& op, RowRange rows, Tile out) {
  const std::size_t cols = op.input.cols;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    if (op.norm == Norm::layer) find_row_statistics(op, row);
    const StandardRow standard(op, row);
    for (std::size_t col = 0; col < cols; col += kLanes) {
      store(hn::Mul(standard.at(col, cols - col), load(op.weight.address() + col, cols - col)),
            out.row(row - rows.first) + col, cols - col);
    }
  }
}

// Adds up the input, or else its squares about the means.
void add_moments(const ApplyNorm& op, bool squares, RowRange rows, float* sums) {
  const std::size_t cols = op.input.cols;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const StandardRow standard(op, row);
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const std::size_t count = cols - col;
      const Floats term =
          squares ? standard.centered(col, count) : load(op.input.row(row).address() + col, count);
      store(hn::MulAdd(term, squares ? term : splat(1), load(sums + col, count)), sums + col, count);
    }
  }
}

void add_weight_gradient(const ApplyNormBackward& op, RowRange rows, float* sums) {
  const std::size_t cols = op.input.cols;
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const StandardRow standard(op, row);
    const float* gradient = op.gradient.row(row).address();
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const std::size_t count = cols - col;
      store(hn::MulAdd(load(gradient + col, count), standard.at(col, count), load(sums + col, count)),
            sums + col, count);
    }
  }
}

// With d = gradient * weight and s the standardised input, it is scale * (d - mean(d) - s * mean(d * s)), for
// means over what was standardised together.
void find_input_gradient(const ApplyNormBackward& op, RowRange rows, Tile out) {
  const std::size_t cols = op.input.cols;
  const bool by_column = op.norm == Norm::batch;
  const Floats share = splat(1 / static_cast<float>(by_column ? op.input.rows : cols));
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const StandardRow standard(op, row);
    const auto weighted = [&](const float* values, std::size_t col, std::size_t count) HWY_ATTR {
      return hn::Mul(load(values + col, count), load(op.weight.address() + col, count));
    };
    const float* gradient = op.gradient.row(row).address();
    Floats plain = splat(0);
    Floats along = splat(0);
    if (!by_column) {
      plain = splat(sum_columns(cols, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
        return hn::Add(weighted(gradient, col, count), sums);
      }));
      along = splat(sum_columns(cols, [&](std::size_t col, std::size_t count, Floats sums) HWY_ATTR {
        return hn::MulAdd(weighted(gradient, col, count), standard.at(col, count), sums);
      }));
    }
    for (std::size_t col = 0; col < cols; col += kLanes) {
      const std::size_t count = cols - col;
      if (by_column) {
        plain = weighted(op.bias_gradient.address(), col, count);
        along = weighted(op.weight_gradient.address(), col, count);
      }
      const Floats means = hn::Mul(hn::MulAdd(standard.at(col, count), along, plain), share);
      store(hn::Mul(hn::Sub(weighted(gradient, col, count), means), standard.scales(col, count)),
            out.row(row - rows.first) + col, count);
    }
  }
}

}  // namespace
}  // namespace gnntrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gnntrain {
namespace {

HWY_EXPORT(normalize_rows);
HWY_EXPORT(add_moments);
HWY_EXPORT(add_weight_gradient);
HWY_EXPORT(find_input_gradient);

void find_column_statistics(const ApplyNorm& op, Array<float>& scratch) {
  const std::size_t cols = op.input.cols;
  const auto count = static_cast<float>(op.input.rows);
  const auto moments = [&](bool squares) {
    const auto add = [&](cpu::RowRange rows, float* sums) {
      HWY_DYNAMIC_DISPATCH(add_moments)(op, squares, rows, sums);
    };
    return cpu::sum_over_rows(op.input.rows, cols, add, scratch);
  };
  float* means = op.statistics.means.address();
  const float* sums = moments(false);
  for (std::size_t col = 0; col < cols; ++col) means[col] = sums[col] / count;
  const float* squares = moments(true);
  for (std::size_t col = 0; col < cols; ++col) {
    op.statistics.scales.address()[col] = 1 / std::sqrt(squares[col] / count + kNormEpsilon);
    if (op.input.rows < 2) continue;
    move_towards(op.running_means.address()[col], means[col]);
    move_towards(op.running_variances.address()[col], squares[col] / (count - 1));
  }
}

void use_running_statistics(const ApplyNorm& op) {
  for (std::size_t col = 0; col < op.input.cols; ++col) {
    op.statistics.means.address()[col] = op.running_means.address()[col];
    op.statistics.scales.address()[col] = 1 / std::sqrt(op.running_variances.address()[col] + kNormEpsilon);
  }
}

}  // namespace

void cpu::run(const ApplyNorm& op, Array<float>& scratch) {
  if (op.input.rows == 0) return;
  if (op.norm == Norm::batch) op.training ? find_column_statistics(op, scratch) : use_running_statistics(op);
  map_rows(
      [&](RowRange rows, Tile out) {
        HWY_DYNAMIC_DISPATCH(normalize_rows)
        (op, rows, out);
      },
      op.epilogue, op.output);
}

void cpu::run(const ApplyNormBackward& op, Array<float>& scratch) {
  const auto add = [&](RowRange rows, float* sums) {
    HWY_DYNAMIC_DISPATCH(add_weight_gradient)(op, rows, sums);
  };
  std::copy_n(sum_over_rows(op.input.rows, op.input.cols, add, scratch), op.input.cols,
              op.weight_gradient.address());
  map_rows(
      [&](RowRange rows, Tile out) {
        HWY_DYNAMIC_DISPATCH(find_input_gradient)
        (op, rows, out);
      },
      {.addend = op.input_gradient.slice(0, op.rows_to_add)}, op.input_gradient);
}

}  // namespace gnntrain
#endif
