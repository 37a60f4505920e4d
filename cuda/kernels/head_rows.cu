// Attention's work on the rows that edges lead to. A thread takes four neighbouring columns of one head. A
// sum over edges has a thread for each four, and a product along a row has eight lanes for each entry.
#include "kernels/kernels.h"
#include "kernels/quad.cuh"
#include "kernels/walk.cuh"

namespace gnntrain::cuda {
namespace {

constexpr unsigned kDotLanes = 8;

constexpr std::uint32_t quads_in(HeadShape shape) { return low_word(divide_up(shape.width, 4)); }

// One of the quads of a head's part of any row.
template <bool Aligned>
struct HeadQuad {
  // The quads of a row are numbered head after head.
  __device__ __forceinline__ static HeadQuad numbered(HeadShape shape, std::size_t number) {
    return {shape, low_word(number) / quads_in(shape), 4 * (low_word(number) % quads_in(shape))};
  }

  __device__ __forceinline__ Columns columns(std::size_t row_width) const {
    return Columns(shape.width, 0).starting_at(first).with_stride(low_word(row_width));
  }
  __device__ __forceinline__ Quad of(ConstMatrix matrix, std::size_t row) const {
    return load<Aligned>(matrix.data.address() + head * shape.step(matrix.cols), row, columns(matrix.cols));
  }
  __device__ __forceinline__ Quad of(DevicePtr<const float> vector) const {
    return of({vector, 1, shape.columns()}, 0);
  }
  // It replaces what is there, or is added to it in the leading rows.
  __device__ __forceinline__ void put(Quad values, DeviceMatrix matrix, std::size_t rows_to_add,
                                      std::size_t row) const {
    if (row < rows_to_add) add_scaled(values, 1, of(matrix, row));
    store<Aligned>(values, matrix.data.address() + head * shape.step(matrix.cols), row, columns(matrix.cols));
  }

  HeadShape shape;
  std::uint32_t head;
  std::uint32_t first;
};

struct QuadTotal {
  Quad values;

  __device__ __forceinline__ void add(const QuadTotal& other) { add_scaled(values, 1, other.values); }
};

// With `Joins`, several heads share the output.
template <bool Aligned, bool Joins>
struct HeadSums {
  using Sum = QuadTotal;

  __device__ __forceinline__ QuadTotal term(std::size_t /*row*/, std::size_t entry,
                                            std::size_t number) const {
    auto quad = HeadQuad<Aligned>::numbered(op.shape, number);
    const float* weights = op.weights.address() + op.edges.edge_of(entry) * op.shape.heads;
    const std::uint32_t source = op.edges.sparse.columns.address()[entry];
    Quad sum;
    do {
      add_scaled(sum, weights[quad.head], quad.of(op.input, source));
    } while (Joins && ++quad.head < op.shape.heads);
    return {sum};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t number, const QuadTotal& total) const {
    HeadQuad<Aligned>::numbered(op.shape, number).put(total.values, op.output, rows_to_add, row);
  }

  HeadAggregate op;
  std::size_t rows_to_add;
};

template <bool Aligned>
__device__ __forceinline__ void add_products(float& sum, const EdgeDots& /*op*/,
                                             const HeadQuad<Aligned>& /*quad*/, const Quad& own,
                                             const Quad& other) {
  for (unsigned index = 0; index < 4; ++index) sum = fmaf(own.at[index], other.at[index], sum);
}

template <bool Aligned>
__device__ __forceinline__ void add_products(float& sum, const PairScores& op, const HeadQuad<Aligned>& quad,
                                             const Quad& own, const Quad& other) {
  const Quad vector = quad.of(op.vector);
  for (unsigned index = 0; index < 4; ++index) {
    const float z = own.at[index] + other.at[index];
    sum = fmaf(vector.at[index], z * leaky_slope(z), sum);
  }
}

template <bool Aligned, class EdgeOp>
__global__ void __launch_bounds__(kBlockThreads) edge_products_kernel(const EdgeOp op) {
  const std::size_t entry = thread_item() / kDotLanes;
  const bool is_entry = entry < op.sparse.entries;
  const std::size_t row = is_entry ? row_holding(op.sparse, entry) : 0;
  const std::uint32_t source = is_entry ? op.sparse.columns.address()[entry] : 0;
  for (std::uint32_t head = 0; head < op.shape.heads; ++head) {
    float sum = 0;
    for (std::uint32_t first = lane() % kDotLanes * 4; is_entry && first < op.shape.width;
         first += 4 * kDotLanes) {
      const HeadQuad<Aligned> quad = {op.shape, head, first};
      add_products(sum, op, quad, quad.of(op.own, row), quad.of(op.others, source));
    }
    for (int distance = 1; distance < int{kDotLanes}; distance *= 2)
      sum += __shfl_xor_sync(kAllLanes, sum, distance);
    if (is_entry && lane() % kDotLanes == 0) op.output.address()[entry * op.shape.heads + head] = sum;
  }
}

template <class EdgeOp>
void find_edge_products(const EdgeOp& op, bool aligned, Queue& queue) {
  const Traffic traffic = {
      "edge products",
      offset_bytes(op.sparse) + bytes_of(op.own) + words(op.sparse.entries * (1 + op.others.cols)),
      words(op.sparse.entries * op.shape.heads)};
  launch(queue, traffic, aligned ? edge_products_kernel<true, EdgeOp> : edge_products_kernel<false, EdgeOp>,
         a_thread_each(op.sparse.entries * kDotLanes), op);
}

template <bool Aligned>
struct PairGradients {
  using Sum = QuadTotal;

  __device__ __forceinline__ QuadTotal term(std::size_t row, std::size_t entry, std::size_t number) const {
    const auto quad = HeadQuad<Aligned>::numbered(op.shape, number);
    const float gradient = op.gradient.address()[op.edges.edge_of(entry) * op.shape.heads + quad.head];
    Quad sums = quad.of(op.own, row);
    add_scaled(sums, 1, quad.of(op.others, op.edges.sparse.columns.address()[entry]));
    for (float& z : sums.at) z = gradient * leaky_slope(z) * (op.for_vector ? z : 1);
    return {sums};
  }
  __device__ __forceinline__ void finish(std::size_t row, std::size_t number, QuadTotal total) const {
    const auto quad = HeadQuad<Aligned>::numbered(op.shape, number);
    const Quad factors = op.for_vector ? Quad{{1, 1, 1, 1}} : quad.of(op.vector);
    for (unsigned index = 0; index < 4; ++index) total.values.at[index] *= factors.at[index];
    quad.put(total.values, op.output, op.rows_to_add, row);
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
  const Traffic traffic =
      over_edges("head aggregate", op.edges, op.shape, op.input.cols, op.output, rows_to_add);
  with_alignment(is_aligned(op.shape.width, op.input.data, op.output.data),
                 [&]<bool Aligned>(std::bool_constant<Aligned>) {
                   if (op.output.cols < op.shape.columns()) {
                     reduce_entries(queue, traffic, op.edges.sparse, quads_in(op.shape),
                                    HeadSums<Aligned, true>{op, rows_to_add});
                   } else {
                     reduce_entries(queue, traffic, op.edges.sparse, op.shape.heads * quads_in(op.shape),
                                    HeadSums<Aligned, false>{op, rows_to_add});
                   }
                 });
  if (!rest.changes_nothing()) run(Elementwise{op.output, rest, op.output}, queue);
}

void run(const EdgeDots& op, Queue& queue) {
  find_edge_products(op, is_aligned(op.shape.width, op.own.data, op.others.data), queue);
}

void run(const PairScores& op, Queue& queue) {
  find_edge_products(op, is_aligned(op.shape.width, op.own.data, op.others.data, op.vector), queue);
}

void run(const PairScoresBackward& op, Queue& queue) {
  Traffic traffic =
      over_edges("pair scores backward", op.edges, op.shape, op.others.cols, op.output, op.rows_to_add);
  traffic.read += bytes_of(op.own);
  const bool aligned = is_aligned(op.shape.width, op.own.data, op.others.data, op.vector, op.output.data);
  with_alignment(aligned, [&]<bool Aligned>(std::bool_constant<Aligned>) {
    reduce_entries(queue, traffic, op.edges.sparse, op.shape.heads * quads_in(op.shape),
                   PairGradients<Aligned>{op});
  });
}

}  // namespace gnntrain::cuda
