// The largest of a node's neighbours, and small ops on whole rows.
#include <cfloat>

#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

struct Largest {
  float value = -FLT_MAX;
  float ties = 0;

  __device__ __forceinline__ void add(Largest other) { take_larger(value, ties, other.value, other.ties); }
};

struct LargestRows {
  using Sum = Largest;

  __device__ __forceinline__ Largest term(std::size_t /*row*/, std::size_t entry, std::size_t col) const {
    return {op.input.row(op.sparse.columns.address()[entry]).address()[col], 1};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t col, Largest largest) const {
    op.output.row(row).address()[col] = largest.ties > 0 ? largest.value : 0;
    if (op.ties) op.ties.address()[row * op.output.cols + col] = largest.ties;
  }

  AggregateMax op;
};

struct WonGradients {
  using Sum = Total;

  __device__ __forceinline__ Total term(std::size_t row, std::size_t entry, std::size_t col) const {
    const std::size_t at = op.transposed.columns.address()[entry] * op.input.cols + col;
    if (op.input.row(row).address()[col] != op.output.address()[at]) return {};
    return {op.gradient.address()[at] / op.ties.address()[at]};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t col, Total total) const {
    put(op.input_gradient, op.rows_to_add, row, col, total.value);
  }

  AggregateMaxBackward op;
};

__global__ void __launch_bounds__(kBlockThreads) scale_rows_kernel(const ScaleRows op) {
  const std::size_t row = warp_item();
  if (row >= op.output.rows) return;
  const Columns columns(op.output.cols, blockIdx.y);
  Quad result;
  add_scaled(result, 1 + *op.excess.address(), load<false>(op.input.data.address(), row, columns));
  store<false>(finished<false>(result, op.epilogue, row, columns), op.output.data.address(), row, columns);
}

// Without `right`, of `left` alone.
struct ColumnDots {
  __device__ __forceinline__ float term(std::size_t row, std::size_t col) const {
    const std::size_t at = row * op.left.cols + col;
    return op.left.data.address()[at] * (op.right ? op.right.address()[at] : 1);
  }
  __device__ __forceinline__ void finish(std::size_t col, float sum) const { op.output.address()[col] = sum; }

  Dot op;
};

__global__ void __launch_bounds__(kBlockThreads) join_dense_kernel(const JoinColumns op) {
  const std::size_t at = thread_item();
  if (at >= op.output.size()) return;
  const std::size_t col = at % op.output.cols;
  op.output.data.address()[at] = col < op.dense.cols ? op.dense.row(at / op.output.cols).address()[col] : 0;
}

__global__ void __launch_bounds__(kBlockThreads) copy_block_kernel(const CopyBlock op) {
  const std::size_t at = thread_item();
  if (at < op.rows * op.cols) op.target(at / op.cols)[at % op.cols] = op.source(at / op.cols)[at % op.cols];
}

// A row may name a column twice, so one thread takes all of it.
__global__ void __launch_bounds__(kBlockThreads) join_sparse_kernel(const JoinColumns op) {
  const std::size_t row = thread_item();
  if (row >= op.output.rows) return;
  float* rest = op.output.row(row).address() + op.dense.cols;
  const std::uint32_t* bounds = op.sparse.offsets.address() + row;
  for (std::uint32_t entry = bounds[0]; entry < bounds[1]; ++entry) {
    rest[op.sparse.columns.address()[entry]] += op.sparse.weights.address()[entry];
  }
}

}  // namespace

void run(const AggregateMax& op, Queue& queue) {
  const Traffic traffic = {"aggregate max", words(op.sparse.entries * (1 + op.input.cols)),
                           bytes_of(op.output) + words_at(op.ties, op.output.size())};
  reduce_entries(queue, traffic, op.sparse, op.output.cols, LargestRows{op});
}

void run(const AggregateMaxBackward& op, Queue& queue) {
  // As if every entry had won.
  const std::size_t read = bytes_of(op.input) + words(op.transposed.entries * (1 + 3 * op.input.cols) +
                                                      op.rows_to_add * op.input.cols);
  reduce_entries(queue, {"aggregate max backward", read, bytes_of(op.input_gradient)}, op.transposed,
                 op.input.cols, WonGradients{op});
}

void run(const ScaleRows& op, Queue& queue) {
  launch(queue, ending_in("scale rows", bytes_of(op.input), op.epilogue, op.output), scale_rows_kernel,
         a_warp_each_strip(op.output.rows, op.output.cols), op);
}

void run(const Dot& op, Queue& queue) {
  const DevicePtr sums(queue.row_totals.take<float>(op.left.cols));
  sum_columns(queue, 2 * bytes_of(op.left), op.left.rows, op.left.cols,
              ColumnDots{{op.left, op.right, sums}});
  sum_columns(queue, words(op.left.cols), op.left.cols, 1,
              ColumnDots{{{sums, op.left.cols, 1}, {}, op.output}});
}

void run(const CopyBlock& op, Queue& queue) {
  const std::size_t block = words(op.rows * op.cols);
  launch(queue, {"copy block", block + words_at(op.from, op.rows) + words_at(op.to, op.rows), block},
         copy_block_kernel, a_thread_each(op.rows * op.cols), op);
}

void run(const JoinColumns& op, Queue& queue) {
  launch(queue, {"join dense columns", bytes_of(op.dense), bytes_of(op.output)}, join_dense_kernel,
         a_thread_each(op.output.size()), op);
  const std::size_t cells = words(op.sparse.entries);
  launch(queue, {"join sparse columns", bytes_of(op.sparse) + cells, cells}, join_sparse_kernel,
         a_thread_each(op.output.rows), op);
}

}  // namespace gnntrain::cuda
