// Sparse rows times a table: aggregation, its backward pass, and embedding bags. Rows are summed straight out
// of the table, a warp to each row and strip.
// A hub's pieces, as walk.cuh lays them out, get a warp each.
#include "kernels/epilogue.cuh"
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

template <bool Aligned, class Element>
__device__ __forceinline__ void add_entries(Quad& sum, const SparseRows& sparse, std::uint32_t first,
                                            std::uint32_t count, const Element* table,
                                            const Columns& columns) {
  GNNTRAIN_NO_UNROLL
  for (std::uint32_t done = 0; done < count; done += kWarpLanes) {
    const std::uint32_t left = count - done;
    const std::uint32_t entry = first + done + lane();
    const std::uint32_t source = lane() < left ? sparse.columns.address()[entry] : 0;
    const float weight = lane() < left ? sparse.weights.address()[entry] : 0;
    add_lanes_rows<Aligned>(sum, table, columns, source, weight, left < kWarpLanes ? left : kWarpLanes);
  }
}

// The last row that starts at or before `entry`. Each round tries 32 places at once.
__device__ __forceinline__ std::size_t row_of(const SparseRows& sparse, std::size_t entry) {
  std::size_t row = 0;
  for (std::size_t span = sparse.rows; span > 1;) {
    span = divide_up(span, kWarpLanes);
    const std::size_t tried = row + lane() * span;
    const bool starts_before = tried < sparse.rows && sparse.offsets.address()[tried] <= entry;
    row += static_cast<unsigned>(__popc(__ballot_sync(kAllLanes, starts_before)) - 1) * span;
  }
  return row;
}

template <bool Aligned, class Element>
__global__ void GNNTRAIN_GATHER_BOUNDS(Aligned)
    hub_pieces_kernel(const SparseRows sparse, const Element* __restrict__ table, const DeviceMatrix pieces) {
  const std::size_t piece = warp_item();
  if (piece >= pieces.rows) return;
  const std::uint32_t* bounds = sparse.offsets.address() + row_of(sparse, (piece + 1) * kPiece - 1);
  const std::size_t within_row = piece - bounds[0] / kPiece;
  if (within_row >= piece_count(bounds[1] - bounds[0])) return;
  const Columns columns(pieces.cols, blockIdx.y);
  Quad sum;
  add_entries<Aligned>(sum, sparse, bounds[0] + low_word(within_row) * kPiece, kPiece, table, columns);
  store<Aligned>(sum, pieces.data.address(), piece, columns);
}

template <bool Aligned, class Element>
__global__ void GNNTRAIN_GATHER_BOUNDS(Aligned)
    aggregate_kernel(const Aggregate op, const Element* __restrict__ table,
                     const float* __restrict__ pieces) {
  const std::uint32_t row = uniform(low_word(warp_item()));
  if (row >= op.output.rows) return;
  const Columns columns(op.output.cols, blockIdx.y);
  const std::uint32_t start = op.sparse.offsets.address()[row];
  const std::uint32_t count = op.sparse.offsets.address()[row + 1] - start;
  const std::uint32_t summed = piece_count(count);
  Quad sum;
  GNNTRAIN_NO_UNROLL
  for (std::uint32_t piece = 0; piece < summed; ++piece) {
    add_scaled(sum, 1, load<Aligned>(pieces, start / kPiece + piece, columns));
  }
  add_entries<Aligned>(sum, op.sparse, start + summed * kPiece, count - summed * kPiece, table, columns);
  finish<Aligned>(sum, op.epilogue, op.output.data.address(), row, columns);
}

// Reads `table` in place of `op.input`.
void aggregate(const Aggregate& op, const FeatureTable& table, Queue& queue) {
  if (op.output.size() == 0) return;
  const std::size_t count = piece_count(low_word(op.sparse.entries));
  const DeviceMatrix pieces = {DevicePtr(queue.partial_sums.take<float>(count * table.width)), count,
                               table.width};
  const Traffic traffic = ending_in("aggregate", bytes_of(op.sparse) + op.sparse.entries * table.row_bytes(),
                                    op.epilogue, op.output);
  const bool aligned = is_aligned(op.epilogue, op.output) && is_aligned(table.width, table.data);
  with_table(table, aligned,
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, {"long rows", 0, bytes_of(pieces)}, hub_pieces_kernel<Aligned, Element>,
                      a_warp_each_strip(count, table.width), op.sparse, rows, pieces);
               launch(queue, traffic, aggregate_kernel<Aligned, Element>,
                      a_warp_each_strip(op.output.rows, table.width), op, rows, pieces.data.address());
             });
}

}  // namespace

void run(const Aggregate& op, Queue& queue) {
  aggregate(op, {op.input.data.as<const std::byte>(), op.input.rows, op.output.cols}, queue);
}

void run(const ReduceRows& op, Queue& queue) {
  aggregate({.sparse = op.sparse, .output = op.output}, op.table, queue);
}

}  // namespace gnntrain::cuda
