// A weight's gradient is a sum over all rows. The rows are cut into chunks by their number alone,
// each chunk is summed into a partial result of its own, and the partial results are added in order.
// Where there are more threads than chunks, the gradient's columns are shared out too, which moves
// no term of any sum.
#include "compute/cpu/weight_gradient.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"

namespace gnntrain::cpu {
namespace {

constexpr std::size_t kLeastChunkRows = 512;
constexpr std::size_t kMostChunks = 32;

thread_local Array<float> gradient_storage;
thread_local Array<float> packed_storage;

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

// A task's partial result is its column sums, then each term's gradient transposed: [out, in].
// Each head's rows are followed by a strip's worth of padding.
class PartialSums {
 public:
  PartialSums(const LinearBackward& op, Kernel kernel, Array<float>& storage)
      : op_(op), kernel_(kernel), rows_(op.gradient.values.rows), cols_(op.gradient.values.cols) {
    chunk_rows_ = round_up(std::max(kLeastChunkRows, divide_up(rows_, kMostChunks)), kWordBits);
    chunks_ = divide_up(rows_, chunk_rows_);
    const std::size_t groups = divide_up(2 * thread_budget() - 1, std::max<std::size_t>(chunks_, 1));
    group_cols_ = std::min(cols_, round_up(divide_up(cols_, groups), kWordBits));
    groups_ = divide_up(cols_, group_cols_);
    task_size_ = term_start(op.terms.size());
    storage.reset(tasks() * task_size_);
    data_ = storage.data();
  }

  std::size_t tasks() const { return chunks_ * groups_; }

  void compute(std::size_t task) const {
    const std::size_t begin = task / groups_ * chunk_rows_;
    const std::size_t end = std::min(rows_, begin + chunk_rows_);
    const std::size_t step = std::min<std::size_t>(block_depth(kernel_), 128);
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
    std::size_t start = round_up(group_cols_, kLineFloats);
    for (const LinearTerm& before : op_.terms.first(term)) {
      start += (group_cols_ + before.heads * kStripRows) * padded_stride(before.weight.rows);
    }
    return start;
  }

  float* column_sums(std::size_t task) const { return data_ + task * task_size_; }

  std::size_t head_cols(std::size_t term) const { return cols_ / op_.terms[term].heads; }

  // From the row of the output `col` on.
  Tile partial(std::size_t task, std::size_t term, std::size_t col) const {
    const Tile all = {column_sums(task) + term_start(term), padded_stride(op_.terms[term].weight.rows)};
    return {all.row(col % group_cols_ + col / head_cols(term) * kStripRows), all.stride};
  }

  void add_block(std::size_t task, RowRange rows, RowRange next, bool add) const {
    const std::size_t first_col = task % groups_ * group_cols_;
    const ColumnRange columns = {first_col, std::min(group_cols_, cols_ - first_col)};
    const Tile gated = scratch_tile(gradient_storage, rows.count, columns.count);
    gate_rows(op_.gradient, rows, columns, gated, column_sums(task));

    Lookahead lookahead;
    if (groups_ == 1) lookahead.add(op_.gradient.values.row(next.first).address(), next.count * cols_);
    for (const LinearTerm& term : op_.terms) {
      lookahead.add(term.input.row(next.first).address(), next.count * term.input.cols);
    }
    const Operand left = Operand{gated.data, rows.count, columns.count, gated.stride}.transposed();
    const BitWord* masks = kernel_ == Kernel::masked ? column_masks(op_.gradient, rows, columns) : nullptr;
    for (std::size_t term = 0; term < op_.terms.size(); ++term) {
      const Operand input = operand(op_.terms[term].input.slice(rows.first, rows.count));
      const std::size_t in = op_.terms[term].weight.rows;
      packed_storage.reset(packed_size(rows.count, in));
      for (std::size_t done = 0; done < columns.count;) {
        const std::size_t head = (first_col + done) / head_cols(term);
        const std::size_t end = std::min(columns.count, (head + 1) * head_cols(term) - first_col);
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
    }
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
  std::size_t chunk_rows_ = 0;
  std::size_t chunks_ = 0;
  std::size_t group_cols_ = 0;
  std::size_t groups_ = 0;
  std::size_t task_size_ = 0;
  float* data_ = nullptr;
};

}  // namespace

void weight_gradients(const LinearBackward& op, Kernel kernel, Array<float>& scratch) {
  const PartialSums sums(op, kernel, scratch);
  parallel_for(sums.tasks(), [&](std::size_t task) { sums.compute(task); });
  parallel_ranges(op.gradient.values.cols, kLineFloats,
                  [&](std::size_t begin, std::size_t end) { sums.reduce(begin, end); });
}

}  // namespace gnntrain::cpu
