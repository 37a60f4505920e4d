// An epilogue on its own, as after a matrix product, and the way back through one.
#include <algorithm>

#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

// Drawing dropout takes longer than moving a row. So a warp takes `warp_rows` rows, and a lane draws for
// each.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads)
    elementwise_kernel(const Elementwise op, unsigned warp_rows) {
  constexpr unsigned kInFlight = 4;
  const WarpRows rows(op.output.rows, warp_rows);
  const Columns columns(op.output.cols, blockIdx.y);
  const Dropout& dropout = op.epilogue.dropout;
  const float scale = dropout.scale();
  RandomWords kept = {};
  if (dropout.active() && lane() < rows.count)
    kept =
        kept_columns(dropout.stream, dropout.keep, dropout.nodes.address()[rows.first + lane()], blockIdx.y);

  GNNTRAIN_NO_UNROLL
  for (unsigned done = 0; done < rows.count; done += kInFlight) {
    Quad fetched[kInFlight];
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next) {
      if (done + next < rows.count)
        fetched[next] = load<Aligned>(op.input.data.address(), rows.first + done + next, columns);
    }
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next) {
      if (done + next >= rows.count) break;
      finish<Aligned>(fetched[next], op.epilogue, dropout.active() ? quad_from_lane(kept, done + next) : 0xFU,
                      scale, op.output.data.address(), rows.first + done + next, columns);
    }
  }
}

// Row blockIdx.x of `sums`, if given, gets the column sums of the rows that this block took.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads)
    gate_gradient_kernel(const EpilogueBackward op, float* sums) {
  const ConstMatrix given = op.gradient.values;
  const Columns columns(given.cols, blockIdx.y);
  Quad sum;
  for (std::size_t row = warp_item(); row < given.rows; row += std::size_t{gridDim.x} * kBlockWarps) {
    const Quad values = gated<Aligned>(load<Aligned>(given.data.address(), row, columns),
                                       open_gates(op.gradient, row, columns), op.gradient, row, columns);
    if (op.output.rows > 0) store<Aligned>(values, op.output.data.address(), row, columns);
    add_scaled(sum, 1, values);
  }
  if (sums != nullptr) store_block_sum<Aligned>(sum, sums, columns);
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
  constexpr std::size_t kLeastWarps = 256;
  const std::size_t warp_rows =
      std::clamp<std::size_t>(op.output.rows * divide_up(op.output.cols, kStripColumns) / kLeastWarps, 1, 16);
  const bool aligned = is_aligned(op.epilogue, op.output) && is_aligned(op.input.cols, op.input.data);
  launch(queue, ending_in("epilogue", bytes_of(op.input), op.epilogue, op.output),
         aligned ? elementwise_kernel<true> : elementwise_kernel<false>,
         a_warp_each_strip(divide_up(op.output.rows, warp_rows), op.output.cols), op, low_word(warp_rows));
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
  const Traffic traffic = {"epilogue backward", bytes_of(values) + saved_bytes(op.gradient),
                           bytes_of(op.output) + part_bytes};
  launch(queue, traffic, aligned ? gate_gradient_kernel<true> : gate_gradient_kernel<false>, grid, op, parts);
  add_bias_parts({DevicePtr(parts), grid.x, values.cols}, op.bias_gradient, queue);
}

void add_bias_parts(ConstMatrix parts, DevicePtr<float> bias_gradient, Queue& queue) {
  if (!bias_gradient) return;
  launch(queue, {"bias gradient", bytes_of(parts), words(parts.cols)}, column_sums_kernel,
         a_warp_each(parts.cols), parts, bias_gradient.address());
}

}  // namespace gnntrain::cuda
