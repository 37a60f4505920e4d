// Ops on the weights of a sparse matrix.
#include "kernels/draws.cuh"
#include "kernels/kernels.h"
#include "kernels/quad.cuh"

namespace gnntrain::cuda {
namespace {

__global__ void __launch_bounds__(kBlockThreads) drop_entries_kernel(const DropEntries op) {
  const std::size_t row = warp_item();
  if (row >= op.sparse.rows) return;
  const std::uint32_t start = op.sparse.offsets.address()[row];
  const std::uint32_t count = op.sparse.offsets.address()[row + 1] - start;
  for (unsigned strip = 0; strip < divide_up(count, kStripColumns); ++strip) {
    const Columns columns(count, strip);
    const unsigned kept =
        op.dropout.active() ? kept_quad(op.dropout, op.dropout.nodes.address()[row], strip) : 0xFU;
    Quad weights = load<false>(op.sparse.weights.address() + start, 0, columns);
    for (unsigned index = 0; index < 4; ++index) {
      weights.at[index] = (kept >> index & 1U) != 0 ? weights.at[index] * op.dropout.scale() : 0;
    }
    store<false>(weights, op.weights.address() + start, 0, columns);
  }
}

__global__ void __launch_bounds__(kBlockThreads) reorder_kernel(const Reorder op) {
  const std::size_t at = thread_item();
  if (at < op.count) op.output.address()[at] = op.input.address()[op.order.address()[at]];
}

}  // namespace

void run(const DropEntries& op, Queue& queue) {
  const std::size_t weights = words(op.sparse.entries);
  launch(queue, {"drop entries", offset_bytes(op.sparse) + weights, weights}, drop_entries_kernel,
         a_warp_each(op.sparse.rows), op);
}

void run_nothing(Queue& queue) { launch(queue, {"nothing"}, reorder_kernel, {}, Reorder{}); }

void run(const Reorder& op, Queue& queue) {
  launch(queue, {"reorder", words(2 * op.count), words(op.count)}, reorder_kernel, a_thread_each(op.count),
         op);
}

}  // namespace gnntrain::cuda
