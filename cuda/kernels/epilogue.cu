// An epilogue on its own, as after a matrix product, and the way back through one.
#include <algorithm>

#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"

namespace gnntrain::cuda {
namespace {

// Drawing dropout takes longer than moving a row. So a warp takes `warp_rows` rows, and a lane draws for
// each.
template <bool Aligned, class Element>
__global__ void __launch_bounds__(kBlockThreads)
    elementwise_kernel(const Element* input, const Epilogue epilogue, const MixedMatrix output,
                       unsigned warp_rows) {
  constexpr unsigned kInFlight = 4;
  const WarpRows rows(output.rows, warp_rows);
  const Columns columns(output.cols, blockIdx.y);
  const Dropout& dropout = epilogue.dropout;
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
      if (done + next < rows.count) fetched[next] = load<Aligned>(input, rows.first + done + next, columns);
    }
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next) {
      if (done + next >= rows.count) break;
      const std::size_t row = rows.first + done + next;
      const unsigned quad = dropout.active() ? quad_from_lane(kept, done + next) : 0xFU;
      store<Aligned>(finished<Aligned>(fetched[next], epilogue, quad, scale, row, columns), output, row,
                     columns);
    }
  }
}

// Row blockIdx.x of `sums`, if given, gets the column sums of the rows that this block took.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads)
    gate_gradient_kernel(const GatedGradient gradient, const MixedMatrix output, float* sums) {
  const ConstMatrix given = gradient.values;
  const Columns columns(given.cols, blockIdx.y);
  Quad sum;
  for (std::size_t row = warp_item(); row < given.rows; row += std::size_t{gridDim.x} * kBlockWarps) {
    const Quad values = gated<Aligned>(load<Aligned>(given.data.address(), row, columns),
                                       open_gates(gradient, row, columns), gradient, row, columns);
    if (output.rows > 0) store<Aligned>(values, output, row, columns);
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

void finish_matrix(ConstMixed input, const Epilogue& epilogue, MixedMatrix output, Queue& queue) {
  constexpr std::size_t kLeastWarps = 256;
  const std::size_t warp_rows =
      std::clamp<std::size_t>(output.rows * divide_up(output.cols, kStripColumns) / kLeastWarps, 1, 16);
  with_table(input, is_aligned(epilogue, output) && is_aligned(input.cols, input.data),
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, ending_in("epilogue", bytes_of(input), epilogue, output),
                      elementwise_kernel<Aligned, Element>,
                      a_warp_each_strip(divide_up(output.rows, warp_rows), output.cols), rows, epilogue,
                      output, low_word(warp_rows));
             });
}

void gate_gradient(const GatedGradient& gradient, MixedMatrix output, DevicePtr<float> bias_gradient,
                   Queue& queue) {
  // Enough blocks to fill the largest GPU, and few enough that their sums are quick to add up.
  constexpr std::size_t kMostBlocks = 1024;
  const ConstMatrix values = gradient.values;
  Grid grid = a_warp_each_strip(values.rows, values.cols);
  grid.x = std::min(grid.x, divide_up(kMostBlocks, std::max<std::size_t>(grid.y, 1)));
  float* parts = bias_gradient ? queue.partial_sums.take<float>(grid.x * values.cols) : nullptr;
  const bool aligned = is_aligned(values.cols, values.data, gradient.slope, output.data);
  const std::size_t part_bytes = words_at(bias_gradient, grid.x * values.cols);
  const Traffic traffic = {"epilogue backward", bytes_of(values) + saved_bytes(gradient),
                           bytes_of(output) + part_bytes};
  launch(queue, traffic, aligned ? gate_gradient_kernel<true> : gate_gradient_kernel<false>, grid, gradient,
         output, parts);
  add_bias_parts({DevicePtr(parts), grid.x, values.cols}, bias_gradient, queue);
}

void run(const Elementwise& op, Queue& queue) { finish_matrix(op.input, op.epilogue, op.output, queue); }

void run(const EpilogueBackward& op, Queue& queue) {
  gate_gradient(op.gradient, op.output, op.bias_gradient, queue);
}

void add_bias_parts(ConstMatrix parts, DevicePtr<float> bias_gradient, Queue& queue) {
  if (!bias_gradient) return;
  launch(queue, {"bias gradient", bytes_of(parts), words(parts.cols)}, column_sums_kernel,
         a_warp_each(parts.cols), parts, bias_gradient.address());
}

}  // namespace gnntrain::cuda
