// Layer norm and batch norm. The statistics come first, from a warp to each row or from sums over columns;
// then one kernel serves both.
#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

template <class NormOp>
__device__ __forceinline__ float standardized(const NormOp& op, std::size_t row, std::size_t col) {
  const std::size_t group = op.norm == Norm::batch ? col : row;
  return (op.input.row(row).address()[col] - op.statistics.means.address()[group]) *
         op.statistics.scales.address()[group];
}

// Every lane gets the mean of `term(col)` over a row.
template <class Term>
__device__ __forceinline__ float row_mean(std::size_t cols, const Term& term) {
  float sum = 0;
  for (std::size_t col = lane(); col < cols; col += kWarpLanes) sum += term(col);
  return __shfl_sync(kAllLanes, sum_of_lanes(sum), 0) / static_cast<float>(cols);
}

__global__ void __launch_bounds__(kBlockThreads) row_statistics_kernel(const ApplyNorm op) {
  const std::size_t row = warp_item();
  if (row >= op.input.rows) return;
  const float* values = op.input.row(row).address();
  const float mean = row_mean(op.input.cols, [&](std::size_t col) { return values[col]; });
  const float variance =
      row_mean(op.input.cols, [&](std::size_t col) { return (values[col] - mean) * (values[col] - mean); });
  if (lane() != 0) return;
  op.statistics.means.address()[row] = mean;
  op.statistics.scales.address()[row] = 1 / sqrtf(variance + kNormEpsilon);
}

struct ColumnMeans {
  __device__ __forceinline__ float term(std::size_t row, std::size_t col) const {
    return op.input.row(row).address()[col];
  }
  __device__ __forceinline__ void finish(std::size_t col, float sum) const {
    op.statistics.means.address()[col] = sum / static_cast<float>(op.input.rows);
  }

  ApplyNorm op;
};

struct ColumnScales {
  __device__ __forceinline__ float term(std::size_t row, std::size_t col) const {
    const float centered = op.input.row(row).address()[col] - op.statistics.means.address()[col];
    return centered * centered;
  }
  __device__ __forceinline__ void finish(std::size_t col, float squares) const {
    const auto count = static_cast<float>(op.input.rows);
    op.statistics.scales.address()[col] = 1 / sqrtf(squares / count + kNormEpsilon);
    if (op.input.rows < 2) return;
    move_towards(op.running_means.address()[col], op.statistics.means.address()[col]);
    move_towards(op.running_variances.address()[col], squares / (count - 1));
  }

  ApplyNorm op;
};

__global__ void __launch_bounds__(kBlockThreads) running_statistics_kernel(const ApplyNorm op) {
  const std::size_t col = thread_item();
  if (col >= op.input.cols) return;
  op.statistics.means.address()[col] = op.running_means.address()[col];
  op.statistics.scales.address()[col] = 1 / sqrtf(op.running_variances.address()[col] + kNormEpsilon);
}

__global__ void __launch_bounds__(kBlockThreads) normalize_kernel(const ApplyNorm op) {
  const std::size_t row = warp_item();
  if (row >= op.input.rows) return;
  const Columns columns(op.input.cols, blockIdx.y);
  Quad result = load<false>(op.weight.address(), 0, columns);
  for (unsigned index = 0; index < 4; ++index) {
    if (columns.has(index)) result.at[index] *= standardized(op, row, columns.first + index);
  }
  store<false>(finished<false>(result, op.epilogue, row, columns), op.output.data.address(), row, columns);
}

struct NormWeightGradient {
  __device__ __forceinline__ float term(std::size_t row, std::size_t col) const {
    return op.gradient.row(row).address()[col] * standardized(op, row, col);
  }
  __device__ __forceinline__ void finish(std::size_t col, float sum) const {
    op.weight_gradient.address()[col] = sum;
  }

  ApplyNormBackward op;
};

// With d = gradient * weight and s the standardised input, it is scale * (d - mean(d) - s * mean(d * s)), for
// means over what was standardised together.
__global__ void __launch_bounds__(kBlockThreads) norm_input_gradient_kernel(const ApplyNormBackward op) {
  const std::size_t row = warp_item();
  if (row >= op.input.rows) return;
  const std::size_t cols = op.input.cols;
  const bool by_column = op.norm == Norm::batch;
  const auto weighted = [&](std::size_t col) {
    return op.gradient.row(row).address()[col] * op.weight.address()[col];
  };
  float plain = 0;
  float along = 0;
  if (!by_column) {
    plain = row_mean(cols, weighted);
    along = row_mean(cols, [&](std::size_t col) { return weighted(col) * standardized(op, row, col); });
  }
  for (std::size_t col = lane(); col < cols; col += kWarpLanes) {
    if (by_column) {
      const float share = op.weight.address()[col] / static_cast<float>(op.input.rows);
      plain = op.bias_gradient.address()[col] * share;
      along = op.weight_gradient.address()[col] * share;
    }
    const float scale = op.statistics.scales.address()[by_column ? col : row];
    put(op.input_gradient, op.rows_to_add, row, col,
        scale * (weighted(col) - plain - standardized(op, row, col) * along));
  }
}

}  // namespace

void run(const ApplyNorm& op, Queue& queue) {
  const std::size_t rows = op.input.rows;
  const std::size_t cols = op.input.cols;
  const std::size_t input = bytes_of(op.input);
  if (rows == 0) return;
  if (op.norm == Norm::layer) {
    launch(queue, {"norm statistics", input, words(2 * rows)}, row_statistics_kernel, a_warp_each(rows), op);
  } else if (op.training) {
    sum_columns(queue, input, rows, cols, ColumnMeans{op});
    sum_columns(queue, input, rows, cols, ColumnScales{op});
  } else {
    launch(queue, {"norm statistics", words(2 * cols), words(2 * cols)}, running_statistics_kernel,
           a_thread_each(cols), op);
  }
  launch(queue, ending_in("norm", input, op.epilogue, op.output), normalize_kernel,
         a_warp_each_strip(rows, cols), op);
}

void run(const ApplyNormBackward& op, Queue& queue) {
  const std::size_t input = bytes_of(op.input);
  sum_columns(queue, 2 * input, op.input.rows, op.input.cols, NormWeightGradient{op});
  launch(queue, {"norm backward", 2 * input + words(op.rows_to_add * op.input.cols), input},
         norm_input_gradient_kernel, a_warp_each(op.input.rows), op);
}

}  // namespace gnntrain::cuda
