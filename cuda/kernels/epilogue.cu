// An epilogue on its own, as after a matrix product, and the way back through one.
#include <algorithm>

#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads) elementwise_kernel(const Elementwise op) {
  const std::size_t row = warp_item();
  if (row >= op.output.rows) return;
  const Columns columns(op.output.cols, blockIdx.y);
  finish<Aligned>(load<Aligned>(op.input.data.address(), row, columns), op.epilogue, op.output.data.address(),
                  row, columns);
}

// Row blockIdx.x of `sums`, if given, gets the column sums of the rows that this block took.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads)
    gate_gradient_kernel(const EpilogueBackward op, float* sums) {
  __shared__ float warp_sums[kBlockWarps][4][kWarpLanes];
  const GatedGradient& gradient = op.gradient;
  const Columns columns(gradient.values.cols, blockIdx.y);
  Quad sum;
  for (std::size_t row = warp_item(); row < gradient.values.rows;
       row += std::size_t{gridDim.x} * kBlockWarps) {
    Quad values = load<Aligned>(gradient.values.data.address(), row, columns);
    const Quad slope =
        gradient.slope ? load<Aligned>(gradient.slope.address(), row, columns) : Quad{{1, 1, 1, 1}};
    const unsigned open = gradient.gate ? read_gate(gradient.gate.address(), row, columns) : 0xFU;
    for (unsigned index = 0; index < 4; ++index) {
      values.at[index] = (open >> index & 1U) != 0 ? values.at[index] * gradient.scale * slope.at[index] : 0;
    }
    if (op.output.rows > 0) store<Aligned>(values, op.output.data.address(), row, columns);
    add_scaled(sum, 1, values);
  }
  if (sums == nullptr) return;
  for (unsigned index = 0; index < 4; ++index)
    warp_sums[threadIdx.x / kWarpLanes][index][lane()] = sum.at[index];
  __syncthreads();
  if (threadIdx.x >= kWarpLanes) return;
  for (unsigned warp = 1; warp < kBlockWarps; ++warp) {
    for (unsigned index = 0; index < 4; ++index) sum.at[index] += warp_sums[warp][index][lane()];
  }
  store<Aligned>(sum, sums, blockIdx.x, columns);
}

__global__ void __launch_bounds__(kBlockThreads) column_sums_kernel(const ConstMatrix parts, float* sums) {
  const std::size_t col = warp_item();
  if (col >= parts.cols) return;
  float sum = 0;
  for (std::size_t row = lane(); row < parts.rows; row += kWarpLanes) sum += parts.row(row).address()[col];
  sum = sum_of_lanes(sum);
  if (lane() == 0) sums[col] = sum;
}

}  // namespace

void run(const Elementwise& op, Queue& queue) {
  const bool aligned = is_aligned(op.epilogue, op.output) && is_aligned(op.input.cols, op.input.data);
  launch(queue, ending_in("epilogue", bytes_of(op.input), op.epilogue, op.output),
         aligned ? elementwise_kernel<true> : elementwise_kernel<false>,
         a_warp_each_strip(op.output.rows, op.output.cols), op);
}

void run(const EpilogueBackward& op, Queue& queue) {
  // Enough blocks to fill the largest GPU, and few enough that their sums are quick to add up.
  constexpr std::size_t kMostBlocks = 1024;
  const ConstMatrix values = op.gradient.values;
  Grid grid = a_warp_each_strip(values.rows, values.cols);
  grid.x = std::min(grid.x, divide_up(kMostBlocks, std::max<std::size_t>(grid.y, 1)));
  float* parts = op.bias_gradient ? queue.partial_sums.take<float>(grid.x * values.cols) : nullptr;
  const bool aligned = is_aligned(values.cols, values.data, op.gradient.slope, op.output.data);
  const std::size_t part_bytes = words_at(op.bias_gradient, grid.x * values.cols);
  const Traffic traffic = {"epilogue backward",
                           bytes_of(values) + words_at(op.gradient.slope, values.size()) +
                               (op.gradient.gate ? gate_bytes(values) : 0),
                           bytes_of(op.output) + part_bytes};
  launch(queue, traffic, aligned ? gate_gradient_kernel<true> : gate_gradient_kernel<false>, grid, op, parts);
  if (!op.bias_gradient) return;
  launch(queue, {"bias gradient", part_bytes, words(values.cols)}, column_sums_kernel,
         a_warp_each(values.cols), ConstMatrix{DevicePtr(parts), grid.x, values.cols},
         op.bias_gradient.address());
}

}  // namespace gnntrain::cuda
