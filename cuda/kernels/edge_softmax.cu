// Attention's work on one number for each edge and head. A thread takes one head, of a row or of an entry.
#include <cfloat>
#include <cmath>

#include "kernels/draws.cuh"
#include "kernels/kernels.h"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

template <class SoftmaxOp>
__device__ __forceinline__ float node_sum(const SoftmaxOp& op, std::size_t heads, std::size_t row,
                                          std::size_t entry, std::size_t head) {
  return op.nodes.own.address()[row * heads + head] +
         op.nodes.others.address()[op.sparse.columns.address()[entry] * heads + head] +
         (op.nodes.edges ? op.nodes.edges.address()[entry * heads + head] : 0);
}

// The sum of exp(score - largest) (Milakov and Gimelshein, "Online normalizer calculation for softmax",
// 2018).
struct Powers {
  float largest = -FLT_MAX;
  float sum = 0;

  __device__ __forceinline__ void add(Powers other) {
    const float top = fmaxf(largest, other.largest);
    sum = sum * expf(largest - top) + other.sum * expf(other.largest - top);
    largest = top;
  }
};

struct SoftmaxRows {
  using Sum = Powers;

  __device__ __forceinline__ Powers term(std::size_t row, std::size_t entry, std::size_t head) const {
    if (op.sparse.weights.address()[entry] == 0) return {};
    if (!op.nodes.own) return {op.shares.row(entry).address()[head], 1};
    const float z = node_sum(op, op.shares.cols, row, entry, head);
    return {z * leaky_slope(z), 1};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t head, Powers powers) const {
    totals[row * op.shares.cols + head] = powers;
  }

  EdgeSoftmax op;
  Powers* totals;
};

__global__ void __launch_bounds__(kBlockThreads) shares_kernel(const SoftmaxRows rows) {
  const EdgeSoftmax& op = rows.op;
  const std::size_t heads = op.shares.cols;
  const std::size_t at = thread_item();
  if (at >= op.shares.size()) return;
  const std::size_t row = row_holding(op.sparse, at / heads);
  const Powers own = rows.term(row, at / heads, at % heads);
  const Powers total = rows.totals[row * heads + at % heads];
  const float share = own.sum == 0 ? 0 : expf(own.largest - total.largest) / total.sum;
  bool kept = true;
  if (op.dropout.active()) {
    const std::size_t number = at - op.sparse.offsets.address()[row] * heads;
    const RandomWords draw = attention_draw(op.dropout.stream, op.dropout.nodes.address()[row], number);
    kept = keeps_attention(pick(draw, number % kDecisionsInDraw / 2), number, op.dropout.keep);
  }
  op.shares.data.address()[at] = share;
  op.weights.address()[at] = kept ? share * (op.scale * op.dropout.scale()) : 0;
}

struct WeighedGradients {
  using Sum = Total;

  __device__ __forceinline__ Total term(std::size_t /*row*/, std::size_t entry, std::size_t head) const {
    const std::size_t at = entry * op.gradient.cols + head;
    return {op.gradient.data.address()[at] * op.weights.address()[at]};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t head, Total total) const {
    totals[row * op.gradient.cols + head] = total.value;
  }

  EdgeSoftmaxBackward op;
  float* totals;
};

__global__ void __launch_bounds__(kBlockThreads) score_gradients_kernel(const WeighedGradients rows) {
  const EdgeSoftmaxBackward& op = rows.op;
  const std::size_t heads = op.gradient.cols;
  const std::size_t at = thread_item();
  if (at >= op.gradient.size()) return;
  const std::size_t entry = at / heads;
  const std::size_t head = at % heads;
  const std::size_t row = row_holding(op.sparse, entry);
  const float value =
      rows.term(row, entry, head).value - op.shares.address()[at] * rows.totals[row * heads + head];
  op.gradient.data.address()[at] =
      op.nodes.own ? value * leaky_slope(node_sum(op, heads, row, entry, head)) : value;
}

struct EntrySums {
  using Sum = Total;

  __device__ __forceinline__ Total term(std::size_t /*row*/, std::size_t entry, std::size_t head) const {
    return {op.values.address()[op.edges.edge_of(entry) * op.output.cols + head]};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t head, Total total) const {
    op.output.row(row).address()[head] = total.value;
  }

  SumEntries op;
};

}  // namespace

void run(const EdgeSoftmax& op, Queue& queue) {
  const SoftmaxRows rows = {op, queue.row_totals.take<Powers>(op.sparse.rows * op.shares.cols)};
  const std::size_t scores =
      words(2 * op.sparse.entries) + bytes_of(op.shares) + words_at(op.nodes.edges, op.shares.size());
  const std::size_t totals = op.sparse.rows * op.shares.cols * sizeof(Powers);
  reduce_entries(queue, {"softmax totals", scores, totals}, op.sparse, op.shares.cols, rows);
  launch(queue, {"softmax shares", scores + totals, 2 * bytes_of(op.shares)}, shares_kernel,
         a_thread_each(op.shares.size()), rows);
}

void run(const EdgeSoftmaxBackward& op, Queue& queue) {
  const WeighedGradients rows = {op, queue.row_totals.take<float>(op.sparse.rows * op.gradient.cols)};
  const std::size_t each = bytes_of(op.gradient);
  const std::size_t totals = words(op.sparse.rows * op.gradient.cols);
  const std::size_t scores =
      op.nodes.own ? words(op.sparse.entries) + each + words_at(op.nodes.edges, op.gradient.size()) : 0;
  reduce_entries(queue, {"softmax gradient totals", 2 * each, totals}, op.sparse, op.gradient.cols, rows);
  launch(queue, {"softmax gradient", 3 * each + totals + scores, each}, score_gradients_kernel,
         a_thread_each(op.gradient.size()), rows);
}

void run(const SumEntries& op, Queue& queue) {
  const std::size_t entry_bytes = words_at(op.edges.order, 1) + words(op.output.cols);
  reduce_entries(queue, {"sum entries", op.edges.sparse.entries * entry_bytes, bytes_of(op.output)},
                 op.edges.sparse, op.output.cols, EntrySums{op});
}

}  // namespace gnntrain::cuda
