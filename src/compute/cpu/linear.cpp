// Products with the weights, forwards and for the inputs' gradients. The weights are packed once;
// each task then takes tiles of rows through all of the depth and finishes them while they are hot.
#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "compute/cpu/epilogue.h"
#include "compute/cpu/gemm.h"
#include "compute/cpu/ops.h"
#include "compute/cpu/weight_gradient.h"

namespace gnntrain::cpu {
namespace {

constexpr std::size_t kTileRows = 16 * kStripRows;

thread_local Array<float> result_storage;
thread_local Array<float> gradient_storage;

// The weights of all terms and heads, or their transposes, packed one after another in blocks of depth.
class PackedWeights {
 public:
  PackedWeights(std::span<const LinearTerm> terms, bool transposed, Kernel kernel, Array<float>& storage)
      : terms_(terms), transposed_(transposed), kernel_(kernel) {
    storage.reset(start(terms.size()));
    data_ = storage.data();
    std::size_t blocks = 0;
    for (std::size_t term = 0; term < terms.size(); ++term) {
      blocks = std::max(blocks, divide_up(right(term).rows, block_depth(kernel)));
    }
    const std::size_t count = terms.size() * blocks;
    const bool worth_sharing = storage.size() > rows_per_task(1);
    parallel_ranges(count, worth_sharing ? 1 : count + 1, [&](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; ++at) pack_block(at / blocks, at % blocks * block_depth(kernel));
    });
  }

  // Completes `whole`, whose left operand and masks span the whole depth, and runs it. A head's last vector
  // may put zeros in the columns of the next, which comes after it, or in the tile's padding.
  void multiply_by(std::size_t term, const Product& whole, Lookahead& lookahead) const {
    const std::size_t rows = right(term).rows;
    Product product = whole;
    product.kernel = kernel_;
    product.cols = right(term).cols;
    for (std::size_t head = 0; head < terms_[term].heads; ++head) {
      product.out.data = whole.out.data + head * product.cols;
      for (std::size_t depth = 0; depth < rows; depth += block_depth(kernel_)) {
        product.left =
            whole.left.col_block(head * rows + depth, std::min(block_depth(kernel_), rows - depth));
        if (whole.masks != nullptr) product.masks = whole.masks + (head * rows + depth) / kWordBits;
        product.packed = block(term, head, depth);
        product.add = whole.add || depth > 0;
        multiply(product, lookahead);
      }
    }
  }

 private:
  Operand right(std::size_t term, std::size_t head = 0) const {
    const std::size_t cols = terms_[term].weight.cols / terms_[term].heads;
    const Operand weight = operand(terms_[term].weight).col_block(head * cols, cols);
    if (!transposed_) return weight;
    return terms_[term].input_gradient.rows > 0 ? weight.transposed() : Operand{};
  }

  std::size_t start(std::size_t term) const {
    std::size_t size = 0;
    for (std::size_t before = 0; before < term; ++before)
      size += packed_size(terms_[before].heads * right(before).rows, right(before).cols);
    return size;
  }

  float* block(std::size_t term, std::size_t head, std::size_t depth) const {
    return data_ + start(term) + packed_size(head * right(term).rows + depth, right(term).cols);
  }

  void pack_block(std::size_t term, std::size_t depth) const {
    if (depth >= right(term).rows) return;
    const std::size_t rows = std::min(block_depth(kernel_), right(term).rows - depth);
    for (std::size_t head = 0; head < terms_[term].heads; ++head) {
      pack(kernel_, right(term, head).row_block(depth, rows), block(term, head, depth));
    }
  }

  std::span<const LinearTerm> terms_;
  bool transposed_;
  Kernel kernel_;
  float* data_ = nullptr;
};

// Calls `body(tile, next)` for every tile of rows; `next` is the one that the same thread will take
// after it, if that is known. Rows are independent, so the cuts may follow the thread budget.
void for_each_tile(std::size_t rows, std::span<const LinearTerm> terms,
                   FunctionRef<void(RowRange, RowRange)> body) {
  constexpr std::size_t kLeastWork = std::size_t{1} << 19;  // Multiply-adds in a task.
  constexpr std::size_t kMostTiles = 8;
  constexpr std::size_t kTasksPerThread = 8;
  std::size_t row_work = 1;
  for (const LinearTerm& term : terms) row_work += term.weight.size();
  const std::size_t share = std::min(rows / (kTasksPerThread * thread_budget()), kMostTiles * kTileRows);
  const std::size_t grain = round_up(std::max(share, divide_up(kLeastWork, row_work)), kTileRows);
  parallel_ranges(rows, grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = begin; first < end; first += kTileRows) {
      const RowRange tile = {first, std::min(kTileRows, end - first)};
      body(tile, {tile.end(), std::min(kTileRows, end - tile.end())});
    }
  });
}

// With room for the last vector of a head that starts anywhere.
Tile result_tile(std::size_t cols) { return scratch_tile(result_storage, kTileRows, cols + kLineFloats); }

void add_rows(Lookahead& lookahead, ConstMatrix matrix, RowRange rows) {
  lookahead.add(matrix.row(rows.first).address(), rows.count * matrix.cols);
}

// Judges from a sample of rows whether few enough gates are open for the masked kernel to win.
Kernel kernel_for(const GatedGradient& gradient) {
  constexpr std::size_t kSampleRows = 128;
  constexpr double kBreakEven = 0.55;
  if (!gradient.gate) return Kernel::dense;
  const std::size_t rows = std::min(gradient.values.rows, kSampleRows);
  std::size_t open = 0;
  for (std::size_t word = 0; word < rows * bit_words(gradient.values.cols); ++word) {
    open += static_cast<std::size_t>(std::popcount(gradient.gate.address()[word]));
  }
  const auto sampled = static_cast<double>(rows * gradient.values.cols);
  return static_cast<double>(open) < kBreakEven * sampled ? Kernel::masked : Kernel::dense;
}

void input_gradients(const LinearBackward& op, Kernel kernel, Array<float>& scratch) {
  const ConstMatrix values = op.gradient.values;
  const std::size_t words = bit_words(values.cols);
  const PackedWeights weights(op.terms, true, kernel, scratch);
  for_each_tile(values.rows, op.terms, [&](RowRange rows, RowRange next) {
    const Tile gated = scratch_tile(gradient_storage, kTileRows, values.cols);
    gate_rows(op.gradient, rows, {0, values.cols}, gated, nullptr);
    for (std::size_t index = 0; index < op.terms.size(); ++index) {
      const LinearTerm& term = op.terms[index];
      if (term.input_gradient.rows == 0) continue;
      Lookahead lookahead;
      add_rows(lookahead, term.input_gradient, rows);
      add_rows(lookahead, values, next);
      const Tile result = result_tile(term.input_gradient.cols);
      const BitWord* masks =
          kernel == Kernel::masked ? op.gradient.gate.address() + rows.first * words : nullptr;
      const Operand left = {gated.data, rows.count, values.cols, gated.stride};
      weights.multiply_by(index, {.left = left, .masks = masks, .mask_step = words, .out = result},
                          lookahead);
      lookahead.fetch_rest();
      finish_rows({.addend = term.input_gradient.slice(0, term.rows_to_add)}, result.data, result.stride,
                  rows, term.input_gradient);
    }
  });
}

}  // namespace

void run(const Linear& op, Array<float>& scratch) {
  const PackedWeights weights(op.terms, false, Kernel::dense, scratch);
  for_each_tile(op.output.rows, op.terms, [&](RowRange rows, RowRange next) {
    Lookahead lookahead;
    add_rows(lookahead, op.output, rows);
    for (const LinearTerm& term : op.terms) add_rows(lookahead, term.input, next);
    const Tile result = result_tile(op.output.cols);
    for (std::size_t index = 0; index < op.terms.size(); ++index) {
      const Operand left = operand(op.terms[index].input.slice(rows.first, rows.count));
      weights.multiply_by(index, {.left = left, .out = result, .add = index > 0}, lookahead);
    }
    lookahead.fetch_rest();
    finish_rows(op.epilogue, result.data, result.stride, rows, op.output);
  });
}

void run(const LinearBackward& op, Array<float>& scratch) {
  const Kernel kernel = kernel_for(op.gradient);
  weight_gradients(op, kernel, scratch);
  const auto wanted = [](const LinearTerm& term) { return term.input_gradient.rows > 0; };
  if (std::ranges::none_of(op.terms, wanted)) return;
  const auto heads_start_words = [](const LinearTerm& term) {
    return term.heads == 1 || term.weight.cols / term.heads % kWordBits == 0;
  };
  input_gradients(op, std::ranges::all_of(op.terms, heads_start_words) ? kernel : Kernel::dense, scratch);
}

}  // namespace gnntrain::cpu
