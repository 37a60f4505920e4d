// Sparse rows times a table: aggregation, its backward pass, and embedding bags. Rows are summed straight out
// of the table, a warp to each row and strip.
// A hub's pieces, as walk.cuh lays them out, get a warp each.
#include <algorithm>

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
    hub_pieces_kernel(const SparseRows sparse, const Element* __restrict__ table, std::uint32_t stride,
                      const DeviceMatrix pieces) {
  const std::size_t piece = warp_item();
  if (piece >= pieces.rows) return;
  const std::uint32_t* bounds = sparse.offsets.address() + row_of(sparse, (piece + 1) * kPiece - 1);
  const std::size_t within_row = piece - bounds[0] / kPiece;
  if (within_row >= piece_count(bounds[1] - bounds[0])) return;
  const Columns columns(pieces.cols, blockIdx.y);
  Quad sum;
  add_entries<Aligned>(sum, sparse, bounds[0] + low_word(within_row) * kPiece, kPiece, table,
                       columns.with_stride(stride));
  store<Aligned>(sum, pieces.data.address(), piece, columns);
}

// The entries from `start` on, of which any whole pieces have been summed.
template <bool Aligned, class Element>
__device__ __forceinline__ void add_row(Quad& sum, const SparseRows& sparse, std::uint32_t start,
                                        std::uint32_t count, const Element* table, const float* pieces,
                                        const Columns& columns) {
  const std::uint32_t summed = piece_count(count);
  GNNTRAIN_NO_UNROLL
  for (std::uint32_t piece = 0; piece < summed; ++piece) {
    add_scaled(sum, 1, load<Aligned>(pieces, start / kPiece + piece, columns.with_stride(columns.width)));
  }
  add_entries<Aligned>(sum, sparse, start + summed * kPiece, count - summed * kPiece, table, columns);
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
  Quad sum;
  add_row<Aligned>(sum, op.sparse, start, count, table, pieces, columns);
  store<Aligned>(finished<Aligned>(sum, op.epilogue, row, columns), op.output, row, columns);
}

// A lane draws the dropout of each row that the warp will fetch. The own row comes last, as one more entry.
// Warps that read the same row write the same bits to its gate.
template <bool Aligned, class Element>
__global__ void __launch_bounds__(kBlockThreads, 3)
    aggregate_and_join_kernel(const AggregateAndJoin op, const Element* __restrict__ table) {
  constexpr unsigned kInFlight = 4;
  const std::uint32_t row = uniform(low_word(warp_item()));
  if (row >= op.output.rows) return;
  const Columns columns(op.input.cols, blockIdx.y);
  const Dropout& dropout = op.epilogue.dropout;
  const Epilogue epilogue = {
      .bias = op.epilogue.bias,
      .activation = op.epilogue.activation == Activation::relu ? Activation::relu : Activation::none,
      .gate = op.epilogue.gate};
  const float scale = dropout.scale();
  const std::uint32_t start = op.sparse.offsets.address()[row];
  const std::uint32_t count = op.sparse.offsets.address()[row + 1] - start;
  Quad sum;
  Quad latest;
  GNNTRAIN_NO_UNROLL
  for (std::uint32_t first = 0; first <= count; first += kWarpLanes) {
    const bool is_entry = first + lane() < count;
    const std::uint32_t source = is_entry ? op.sparse.columns.address()[start + first + lane()] : row;
    const float weight = is_entry ? op.sparse.weights.address()[start + first + lane()] : 0;
    RandomWords kept = {};
    if (dropout.active())
      kept = kept_columns(dropout.stream, dropout.keep, dropout.nodes.address()[source], blockIdx.y);
    GNNTRAIN_NO_UNROLL
    for (unsigned done = 0; done < kWarpLanes && first + done <= count; done += kInFlight) {
      Quad fetched[kInFlight];
      GNNTRAIN_UNROLL
      for (unsigned next = 0; next < kInFlight; ++next)
        fetched[next] =
            load<Aligned>(table, __shfl_sync(kAllLanes, source, static_cast<int>(done + next)), columns);
      GNNTRAIN_UNROLL
      for (unsigned next = 0; next < kInFlight; ++next) {
        if (first + done + next > count) break;
        const auto at = static_cast<int>(done + next);
        const unsigned quad = dropout.active() ? quad_from_lane(kept, done + next) : 0xFU;
        latest = finished<Aligned>(fetched[next], epilogue, quad, scale, __shfl_sync(kAllLanes, source, at),
                                   columns);
        add_scaled(sum, __shfl_sync(kAllLanes, weight, at), latest);
      }
    }
  }
  store<Aligned>(sum, op.output, 2 * std::size_t{row}, columns);
  store<Aligned>(latest, op.output, 2 * std::size_t{row} + 1, columns);
}

// gradient = gate(sparse * table + leading), where the last has only some rows.
struct GradientSum {
  SparseRows sparse;
  const float* table = nullptr;
  const float* leading = nullptr;
  std::uint32_t leading_rows = 0;
  std::uint32_t stride = 0;  // Of those two.
  GatedGradient gate;        // Its values are only a shape.
  MixedMatrix gradient;
};

// Most rows of a transposed block have one entry, and a warp with only that to wait for would idle. So it
// takes `warp_rows` rows, a lane looks up each one's first entry, and several are fetched at once.
template <bool Aligned>
__global__ void __launch_bounds__(kBlockThreads, 3)
    aggregate_gradient_kernel(const GradientSum op, const float* __restrict__ pieces, unsigned warp_rows,
                              float* bias_parts) {
  constexpr unsigned kInFlight = 4;
  const SparseRows& sparse = op.sparse;
  const float* __restrict__ table = op.table;
  const Columns columns(op.gradient.cols, blockIdx.y);
  const Columns of_table = columns.with_stride(op.stride);
  const auto [first_row, rows] = WarpRows(sparse.rows, warp_rows);

  const std::uint32_t start = lane() < rows ? sparse.offsets.address()[first_row + lane()] : 0;
  const std::uint32_t count = lane() < rows ? sparse.offsets.address()[first_row + lane() + 1] - start : 0;
  const std::uint32_t source = count == 1 ? sparse.columns.address()[start] : 0;
  const float weight = count == 1 ? sparse.weights.address()[start] : 0;

  Quad total;
  GNNTRAIN_NO_UNROLL
  for (unsigned done = 0; done < rows; done += kInFlight) {
    Quad fetched[kInFlight];
    unsigned open[kInFlight];
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next) {
      const unsigned at = done + next < rows ? done + next : done;
      const std::uint32_t from = __shfl_sync(kAllLanes, source, static_cast<int>(at));
      if (sparse.entries > 0) fetched[next] = load<Aligned>(table, from, of_table);
      open[next] = open_gates(op.gate, first_row + at, columns);
    }
    GNNTRAIN_UNROLL
    for (unsigned next = 0; next < kInFlight; ++next) {
      if (done + next >= rows) break;
      const auto at = static_cast<int>(done + next);
      const std::size_t row = first_row + done + next;
      const std::uint32_t length = __shfl_sync(kAllLanes, count, at);
      Quad sum;
      if (length == 1) {
        add_scaled(sum, __shfl_sync(kAllLanes, weight, at), fetched[next]);
      } else {
        add_row<Aligned>(sum, sparse, __shfl_sync(kAllLanes, start, at), length, table, pieces, of_table);
      }
      if (row < op.leading_rows) add_scaled(sum, 1, load<Aligned>(op.leading, row, of_table));
      sum = gated<Aligned>(sum, open[next], op.gate, row, columns);
      store<Aligned>(sum, op.gradient, row, columns);
      add_scaled(total, 1, sum);
    }
  }
  if (bias_parts != nullptr) store_block_sum<Aligned>(total, bias_parts, columns);
}

// Takes the queue's `partial_sums`.
template <bool Aligned, class Element>
const float* sum_pieces(const SparseRows& sparse, const Element* table, std::size_t width, std::size_t stride,
                        Queue& queue) {
  const std::size_t count = most_pieces(sparse);
  const DeviceMatrix pieces = {DevicePtr(queue.partial_sums.take<float>(count * width)), count, width};
  launch(queue, {"long rows", 0, bytes_of(pieces)}, hub_pieces_kernel<Aligned, Element>,
         a_warp_each_strip(count, width), sparse, table, low_word(stride), pieces);
  return pieces.data.address();
}

template <bool Aligned>
void aggregate_gradient(const GradientSum& op, DevicePtr<float> bias_gradient, Queue& queue) {
  constexpr std::size_t kWarpEntries = 16;
  const SparseRows& sparse = op.sparse;
  const std::size_t cols = op.gradient.cols;
  const std::size_t warp_rows =
      std::clamp<std::size_t>(divide_up(kWarpEntries * sparse.rows, sparse.entries + 1), 1, kWarpEntries);
  const Grid grid = a_warp_each_strip(divide_up(sparse.rows, warp_rows), cols);
  const DeviceMatrix parts = {
      DevicePtr(bias_gradient ? queue.row_totals.take<float>(grid.x * cols) : nullptr), grid.x, cols};
  const Traffic traffic = {
      "aggregate gradient",
      bytes_of(sparse) + words((sparse.entries + op.leading_rows) * cols) + saved_bytes(op.gate),
      bytes_of(op.gradient) + words_at(parts.data, parts.size())};
  launch(queue, traffic, aggregate_gradient_kernel<Aligned>, grid, op,
         sum_pieces<Aligned>(sparse, op.table, cols, op.stride, queue), low_word(warp_rows),
         parts.data.address());
  add_bias_parts(parts, bias_gradient, queue);
}

// Reads `table`, which is features or a matrix, in place of `op.input`.
template <class Table>
void aggregate(const Aggregate& op, const Table& table, Queue& queue) {
  if (op.output.size() == 0) return;
  const std::size_t cols = op.output.cols;
  const Traffic traffic = ending_in("aggregate", bytes_of(op.sparse) + op.sparse.entries * table.row_bytes(),
                                    op.epilogue, op.output);
  with_table(table, is_aligned(op.epilogue, op.output) && is_aligned(cols, table.data),
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, traffic, aggregate_kernel<Aligned, Element>,
                      a_warp_each_strip(op.output.rows, cols), op, rows,
                      sum_pieces<Aligned>(op.sparse, rows, cols, cols, queue));
             });
}

}  // namespace

void run(const Aggregate& op, Queue& queue) { aggregate(op, op.input, queue); }

void run(const ReduceRows& op, Queue& queue) {
  aggregate({.sparse = op.sparse, .output = op.output}, op.table, queue);
}

void run(const AggregateAndJoin& op, Queue& queue) {
  const std::size_t cols = op.input.cols;
  const std::size_t fetched = op.sparse.entries + op.sparse.rows;
  const Traffic traffic = {"aggregate and join",
                           bytes_of(op.sparse) + fetched * op.input.row_bytes() +
                               words_at(op.epilogue.bias, cols) +
                               (op.epilogue.dropout.active() ? words(fetched) : 0),
                           bytes_of(op.output) + (op.epilogue.gate ? gate_bytes(op.input) : 0)};
  with_table(op.input, is_aligned(cols, op.input.data, op.epilogue.bias, op.output.data),
             [&]<class Element, bool Aligned>(std::bool_constant<Aligned>, const Element* rows) {
               launch(queue, traffic, aggregate_and_join_kernel<Aligned, Element>,
                      a_warp_each_strip(op.output.rows, cols), op, rows);
             });
}

void gate_edge_gradient(const LinearBackward& op, MixedMatrix output, Queue& queue) {
  const auto& [transposed, values, is_joined] = op.along_edges;
  const ConstMatrix leading =
      is_joined ? ConstMatrix{values.data + output.cols, values.rows} : op.gradient.values;
  GradientSum sum = {transposed,
                     values.data.address(),
                     leading.data.address(),
                     low_word(leading.rows),
                     low_word(values.cols),
                     op.gradient,
                     output};
  sum.gate.values.rows = output.rows;
  const bool aligned = is_aligned(output.cols, values.data, leading.data, output.data, op.gradient.slope);
  return aligned ? aggregate_gradient<true>(sum, op.bias_gradient, queue)
                 : aggregate_gradient<false>(sum, op.bias_gradient, queue);
}

}  // namespace gnntrain::cuda
