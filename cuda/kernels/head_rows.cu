// Attention's work on the rows that edges lead to. A sum over edges takes a thread to each column, and a
// product along a row takes eight lanes, which read one sector at a time, to each entry and head.
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

constexpr unsigned kDotLanes = 8;

// The sum replaces the output, or is added to it in the leading rows.
struct HeadSums {
  using Sum = Total;

  __device__ __forceinline__ Total term(std::size_t /*row*/, std::size_t entry, std::size_t col) const {
    const auto width = static_cast<std::uint32_t>(op.shape.width);
    const std::uint32_t first_head = low_word(col) / width;
    const std::size_t end_head = op.output.cols > width ? first_head + 1 : op.shape.heads;
    const float* weights = op.weights.address() + op.edges.edge_of(entry) * op.shape.heads;
    const float* values =
        op.input.row(op.edges.sparse.columns.address()[entry]).address() + low_word(col) % width;
    float sum = 0;
    for (std::size_t head = first_head; head < end_head; ++head) {
      sum = fmaf(weights[head], values[head * op.shape.step(op.input.cols)], sum);
    }
    return {sum};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t col, Total total) const {
    put(op.output, rows_to_add, row, col, total.value);
  }

  HeadAggregate op;
  std::size_t rows_to_add;
};

__device__ __forceinline__ float edge_term(const EdgeDots& /*op*/, std::size_t /*col*/, float own,
                                           float other) {
  return own * other;
}

__device__ __forceinline__ float edge_term(const PairScores& op, std::size_t col, float own, float other) {
  return op.vector.address()[col] * ((own + other) * leaky_slope(own + other));
}

template <class EdgeOp>
__global__ void __launch_bounds__(kBlockThreads) edge_products_kernel(const EdgeOp op) {
  const std::size_t at = thread_item() / kDotLanes;
  const std::size_t entry = at / op.shape.heads;
  const std::size_t head = at % op.shape.heads;
  float sum = 0;
  if (entry < op.sparse.entries) {
    const float* own =
        op.own.row(row_holding(op.sparse, entry)).address() + head * op.shape.step(op.own.cols);
    const float* other =
        op.others.row(op.sparse.columns.address()[entry]).address() + head * op.shape.step(op.others.cols);
    for (std::size_t col = lane() % kDotLanes; col < op.shape.width; col += kDotLanes) {
      sum += edge_term(op, head * op.shape.width + col, own[col], other[col]);
    }
  }
  for (int distance = 1; distance < int{kDotLanes}; distance *= 2)
    sum += __shfl_xor_sync(kAllLanes, sum, distance);
  if (entry < op.sparse.entries && lane() % kDotLanes == 0) op.output.address()[at] = sum;
}

template <class EdgeOp>
void find_edge_products(const EdgeOp& op, Queue& queue) {
  const Traffic traffic = {
      "edge products",
      offset_bytes(op.sparse) + bytes_of(op.own) + words(op.sparse.entries * (1 + op.others.cols)),
      words(op.sparse.entries * op.shape.heads)};
  launch(queue, traffic, edge_products_kernel<EdgeOp>,
         a_thread_each(op.sparse.entries * op.shape.heads * kDotLanes), op);
}

struct PairGradients {
  using Sum = Total;

  __device__ __forceinline__ Total term(std::size_t row, std::size_t entry, std::size_t col) const {
    const float z = op.own.row(row).address()[col] +
                    op.others.row(op.edges.sparse.columns.address()[entry]).address()[col];
    const std::uint32_t head = low_word(col) / low_word(op.shape.width);
    return {op.gradient.address()[op.edges.edge_of(entry) * op.shape.heads + head] * leaky_slope(z) *
            (op.for_vector ? z : 1)};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t col, Total total) const {
    put(op.output, op.rows_to_add, row, col,
        op.for_vector ? total.value : total.value * op.vector.address()[col]);
  }

  PairScoresBackward op;
};

// For a sum over edges that reads a number for each head and a row of `cols`, and adds to some rows.
Traffic over_edges(const char* kernel, const EdgeRows& edges, HeadShape shape, std::size_t cols,
                   ConstMatrix output, std::size_t rows_to_add) {
  const std::size_t entry_bytes = words(1 + shape.heads + cols) + words_at(edges.order, 1);
  return {kernel, edges.sparse.entries * entry_bytes + words(rows_to_add * output.cols), bytes_of(output)};
}

}  // namespace

void run(const HeadAggregate& op, Queue& queue) {
  Epilogue rest = op.epilogue;
  const std::size_t rows_to_add = rest.take_addend_in(op.output);
  reduce_entries(queue,
                 over_edges("head aggregate", op.edges, op.shape, op.input.cols, op.output, rows_to_add),
                 op.edges.sparse, op.output.cols, HeadSums{op, rows_to_add});
  if (!rest.changes_nothing()) run(Elementwise{op.output, rest, op.output}, queue);
}

void run(const EdgeDots& op, Queue& queue) { find_edge_products(op, queue); }
void run(const PairScores& op, Queue& queue) { find_edge_products(op, queue); }

void run(const PairScoresBackward& op, Queue& queue) {
  Traffic traffic =
      over_edges("pair scores backward", op.edges, op.shape, op.others.cols, op.output, op.rows_to_add);
  traffic.read += bytes_of(op.own);
  reduce_entries(queue, traffic, op.edges.sparse, op.output.cols, PairGradients{op});
}

}  // namespace gnntrain::cuda
