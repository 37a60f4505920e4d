// A weight's gradient is a sum over all rows. The rows are cut into chunks by their number alone,
// each chunk is summed into a partial result of its own, and the partial results are added in order.
// Where there are more threads than chunks, the gradient's columns are shared out too, which moves
// no term of any sum.
#include "compute/cpu/weight_gradient.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"
#include "compute/cpu/row_sums.h"
#include "compute/cpu/segments.h"

namespace gnntrain::cpu {
namespace {

constexpr std::size_t kLeastChunkRows = 1024;
constexpr std::size_t kMostChunks = 16;

thread_local Array<float> gradient_storage;
thread_local Array<float> packed_storage;
thread_local Array<float> sum_storage;
thread_local Array<Bf16> joined_storage;

using BitSquare = std::array<BitWord, kWordBits>;

// Swaps ever smaller off-diagonal blocks (Warren, Hacker's Delight, section 7-3).
template <std::size_t Half = kWordBits / 2>
void transpose(BitSquare& square) {
  constexpr BitWord kLowHalves = ~BitWord{0} / ((BitWord{1} << Half) + 1);
  for (std::size_t block = 0; block < kWordBits; block += 2 * Half) {
    for (std::size_t row = block; row < block + Half; ++row) {
      const BitWord differing = (square[row] >> Half ^ square[row + Half]) & kLowHalves;
      square[row] ^= differing << Half;
      square[row + Half] ^= differing;
    }
  }
  if constexpr (Half > 1) transpose<Half / 2>(square);
}

// For each of the columns, a word that says in which of the rows its gate is open.
const BitWord* column_masks(const GatedGradient& gradient, RowRange rows, ColumnRange columns) {
  thread_local Array<BitWord> masks;
  masks.reset(round_up(columns.count, kWordBits));
  const std::size_t words = bit_words(gradient.values.cols);
  const BitWord* gate = gradient.gate.address() + rows.first * words + columns.first / kWordBits;
  for (std::size_t word = 0; word < bit_words(columns.count); ++word) {
    BitSquare square{};
    for (std::size_t row = 0; row < rows.count; ++row) square[row] = gate[row * words + word];
    transpose(square);
    std::copy(square.begin(), square.end(), masks.data() + word * kWordBits);
  }
  return masks.data();
}

// Those rows of the gradient before its gate.
Operand gradient_rows(const LinearBackward& op, RowRange rows) {
  const ConstMatrix given = op.gradient.values;
  if (!op.has_edges()) return operand(given.slice(rows.first, rows.count));
  const SparseRows& edges = op.along_edges.transposed;
  const Tile sums = scratch_tile(sum_storage, rows.count, given.cols);
  sum_rows({.floats = op.along_edges.values.data.address(), .width = given.cols},
           {edges.offsets.address() + rows.first, rows.count, edges.columns.address(),
            edges.weights.address(), edges.entries},
           sums);
  for (std::size_t row = rows.first; row < std::min(rows.end(), given.rows); ++row) {
    float* sum = sums.row(row - rows.first);
    const float* addend = given.row(row).address();
    for (std::size_t col = 0; col < given.cols; ++col) sum[col] += addend[col];
  }
  return {sums.data, rows.count, given.cols, sums.stride};
}

// Those rows of all the terms' inputs side by side, `cols` wide together.
Operand joined_inputs(std::span<const LinearTerm> terms, RowRange rows, std::size_t cols) {
  const std::size_t stride = round_up(cols, kColumnGrain);
  joined_storage.reset(rows.count * stride);
  Bf16* out = joined_storage.data();
  for (const LinearTerm& term : terms) {
    round_rows(operand(term.input.slice(rows.first, rows.count)), out, stride);
    out += term.input.cols;
  }
  return {joined_storage.data(), rows.count, cols, stride, 1, true};
}

// A task's partial result is its column sums, then the terms' gradients transposed and side by side: [out,
// in].
class PartialSums {
 public:
  PartialSums(const LinearBackward& op, Kernel kernel, Array<float>& storage)
      : op_(op),
        kernel_(kernel),
        rows_(op.rows()),
        cols_(op.gradient.values.cols),
        joins_(kernel.bf16 && op.terms.size() > 1 &&
               std::ranges::all_of(op.terms, [](const LinearTerm& term) { return term.heads == 1; })) {
    chunk_rows_ = round_up(std::max(kLeastChunkRows, divide_up(rows_, kMostChunks)), kWordBits);
    chunks_ = divide_up(rows_, chunk_rows_);
    const std::size_t groups = divide_up(2 * thread_budget() - 1, std::max<std::size_t>(chunks_, 1));
    group_cols_ = std::min(cols_, round_up(divide_up(cols_, groups), kWordBits));
    groups_ = divide_up(cols_, group_cols_);
    stride_ = padded_stride(term_start(op.terms.size()) + (kernel.bf16 ? kColumnGrain : 0));
    task_size_ = round_up(group_cols_, kLineFloats) + group_cols_ * stride_;
    storage.reset(tasks() * task_size_);
    data_ = storage.data();
  }

  std::size_t tasks() const { return chunks_ * groups_; }

  void compute(std::size_t task) const {
    const std::size_t begin = task / groups_ * chunk_rows_;
    const std::size_t end = std::min(rows_, begin + chunk_rows_);
    const std::size_t step = std::min<std::size_t>(kernel_.block_depth(), 128);
    std::fill_n(column_sums(task), group_cols_, 0.0F);
    for (std::size_t first = begin; first < end; first += step) {
      const RowRange rows = {first, std::min(step, end - first)};
      add_block(task, rows, {rows.end(), std::min(step, end - rows.end())}, first > begin);
    }
  }

  // Adds up the chunks for the outputs in [begin, end).
  void reduce(std::size_t begin, std::size_t end) const {
    for (std::size_t col = begin; col < end && op_.bias_gradient; ++col) {
      float sum = 0;
      for (std::size_t task = col / group_cols_; task < tasks(); task += groups_) {
        sum += column_sums(task)[col % group_cols_];
      }
      op_.bias_gradient.address()[col] = sum;
    }
    for (std::size_t term = 0; term < op_.terms.size(); ++term) reduce_term(term, begin, end);
  }

 private:
  std::size_t term_start(std::size_t term) const {
    std::size_t start = 0;
    for (const LinearTerm& before : op_.terms.first(term))
      start += round_up(before.weight.rows, joins_ ? 1 : kLineFloats);
    return start;
  }

  float* column_sums(std::size_t task) const { return data_ + task * task_size_; }

  // From the row of the output `col` on.
  Tile partial(std::size_t task, std::size_t term, std::size_t col) const {
    return {column_sums(task) + round_up(group_cols_, kLineFloats) + col % group_cols_ * stride_ +
                term_start(term),
            stride_};
  }

  void add_block(std::size_t task, RowRange rows, RowRange next, bool add) const {
    const std::size_t first_col = task % groups_ * group_cols_;
    const ColumnRange columns = {first_col, std::min(group_cols_, cols_ - first_col)};
    const Tile gated = scratch_tile(gradient_storage, rows.count, columns.count);
    const Operand given = gradient_rows(op_, rows);
    gate_rows(op_.gradient, given.floats(), given.row_step, rows, columns, gated, column_sums(task));

    Lookahead lookahead;
    if (groups_ == 1 && !op_.has_edges()) lookahead.add(op_.gradient.values.slice(next.first, next.count));
    for (const LinearTerm& term : op_.terms) lookahead.add(term.input.slice(next.first, next.count));
    const Operand left = Operand{gated.data, rows.count, columns.count, gated.stride}.transposed();
    const BitWord* masks = kernel_.is_masked ? column_masks(op_.gradient, rows, columns) : nullptr;
    const auto add_term = [&](std::size_t term, const Operand& input) {
      const std::size_t in = input.cols / op_.terms[term].heads;
      const std::size_t head_cols = cols_ / op_.terms[term].heads;
      packed_storage.reset(packed_size(rows.count, in));
      for (std::size_t done = 0; done < columns.count;) {
        const std::size_t head = (first_col + done) / head_cols;
        const std::size_t end = std::min(columns.count, (head + 1) * head_cols - first_col);
        pack(kernel_, input.col_block(head * in, in), packed_storage.data());
        multiply({.kernel = kernel_,
                  .left = left.row_block(done, end - done),
                  .masks = masks != nullptr ? masks + done : nullptr,
                  .packed = packed_storage.data(),
                  .cols = in,
                  .out = partial(task, term, first_col + done),
                  .add = add},
                 lookahead);
        done = end;
      }
    };
    if (joins_) add_term(0, joined_inputs(op_.terms, rows, term_start(op_.terms.size())));
    for (std::size_t term = 0; term < op_.terms.size() && !joins_; ++term)
      add_term(term, operand(op_.terms[term].input.slice(rows.first, rows.count)));
    // A narrow product ends before the next block has arrived, and packing would fetch that against the
    // grain.
    lookahead.fetch_rest();
  }

  void reduce_term(std::size_t term, std::size_t begin, std::size_t end) const {
    const DeviceMatrix gradient = op_.terms[term].weight_gradient;
    const Tile sums = scratch_tile(gradient_storage, end - begin, gradient.rows);
    std::fill_n(sums.data, (end - begin) * sums.stride, 0.0F);
    for (std::size_t chunk = 0; chunk < chunks_; ++chunk) {
      for (std::size_t col = begin; col < end; ++col) {
        const float* part = partial(chunk * groups_ + col / group_cols_, term, col).data;
        float* sum = sums.row(col - begin);
        for (std::size_t in = 0; in < gradient.rows; ++in) sum[in] += part[in];
      }
    }
    for (std::size_t in = 0; in < gradient.rows; ++in) {
      for (std::size_t col = begin; col < end; ++col)
        gradient.row(in).address()[col] = sums.row(col - begin)[in];
    }
  }

  const LinearBackward& op_;
  Kernel kernel_;
  std::size_t rows_;
  std::size_t cols_;
  bool joins_;  // The terms are one product, since the kernels for bfloat16 need wide panels.
  std::size_t stride_ = 0;
  std::size_t chunk_rows_ = 0;
  std::size_t chunks_ = 0;
  std::size_t group_cols_ = 0;
  std::size_t groups_ = 0;
  std::size_t task_size_ = 0;
  float* data_ = nullptr;
};

}  // namespace

// A hub would keep one thread busy.
bool can_sum_on_the_way(const EdgeGradient& edges) {
  return !edges.is_joined && edges.transposed.longest < 2 * kHubPiece;
}

void weight_gradients(const LinearBackward& op, Kernel kernel, Array<float>& scratch) {
  const PartialSums sums(op, kernel, scratch);
  parallel_for(sums.tasks(), [&](std::size_t task) { sums.compute(task); });
  parallel_ranges(op.gradient.values.cols, kLineFloats,
                  [&](std::size_t begin, std::size_t end) { sums.reduce(begin, end); });
}

}  // namespace gnntrain::cpu
