// Products with the weights, forwards and for the inputs' gradients. The weights are packed once;
// each task then takes tiles of rows through all of the depth and finishes them while they are hot.
#include <algorithm>
#include <bit>
#include <utility>

#include "base/parallel.h"
#include "compute/cpu/aggregate.h"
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
      blocks = std::max(blocks, divide_up(right(term).rows, kernel.block_depth()));
    }
    const std::size_t count = terms.size() * blocks;
    const bool worth_sharing = storage.size() > rows_per_task(1);
    parallel_ranges(count, worth_sharing ? 1 : count + 1, [&](std::size_t begin, std::size_t end) {
      for (std::size_t at = begin; at < end; ++at)
        pack_block(at / blocks, at % blocks * kernel.block_depth());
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
      for (std::size_t depth = 0; depth < rows; depth += kernel_.block_depth()) {
        product.left =
            whole.left.col_block(head * rows + depth, std::min(kernel_.block_depth(), rows - depth));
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
      size += terms_[before].heads * packed_size(right(before).rows, right(before).cols);
    return size;
  }

  float* block(std::size_t term, std::size_t head, std::size_t depth) const {
    const Operand weight = right(term);
    return data_ + start(term) + head * packed_size(weight.rows, weight.cols) +
           packed_size(depth, weight.cols);
  }

  void pack_block(std::size_t term, std::size_t depth) const {
    if (depth >= right(term).rows) return;
    const std::size_t rows = std::min(kernel_.block_depth(), right(term).rows - depth);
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
Tile result_tile(std::size_t cols) { return scratch_tile(result_storage, kTileRows, cols + kColumnGrain); }

void add_rows(Lookahead& lookahead, ConstMixed matrix, RowRange rows) {
  lookahead.add(matrix.slice(rows.first, rows.count));
}

// Judges from a sample of rows whether few enough gates are open for a masked kernel to win.
bool is_mostly_shut(const LinearBackward& op) {
  constexpr std::size_t kSampleRows = 128;
  constexpr double kBreakEven = 0.55;
  const GatedGradient& gradient = op.gradient;
  if (!gradient.gate) return false;
  const std::size_t rows = std::min(op.rows(), kSampleRows);
  std::size_t open = 0;
  for (std::size_t word = 0; word < rows * bit_words(gradient.values.cols); ++word) {
    open += static_cast<std::size_t>(std::popcount(gradient.gate.address()[word]));
  }
  return static_cast<double>(open) < kBreakEven * static_cast<double>(rows * gradient.values.cols);
}

// The same op without edges: what comes along them is added up in `storage`.
LinearBackward with_edges_summed(LinearBackward op, Array<float>& scratch, Array<float>& storage) {
  const EdgeGradient edges = std::exchange(op.along_edges, {});
  const std::size_t cols = op.gradient.values.cols;
  const std::size_t rows = edges.transposed.rows;
  storage.reset((rows + (edges.is_joined ? edges.values.rows : 0)) * cols);
  const DeviceMatrix total = {DevicePtr(storage.data()), rows, cols};
  Aggregate sum = {edges.transposed, edges.values, {.addend = op.gradient.values}, total};
  if (edges.is_joined) {
    const DeviceMatrix first_halves = {total.row(rows), edges.values.rows, cols};
    run(CopyBlock{edges.values, first_halves, first_halves.rows, cols});
    run(CopyBlock{edges.values, total, first_halves.rows, cols, cols});
    sum.input = first_halves;
    sum.epilogue.addend = total.slice(0, first_halves.rows);
  }
  run(sum, scratch);
  op.gradient.values = total;
  return op;
}

void input_gradients(const LinearBackward& op, Kernel kernel, Array<float>& scratch) {
  const ConstMatrix values = op.gradient.values;
  const std::size_t words = bit_words(values.cols);
  const PackedWeights weights(op.terms, true, kernel, scratch);
  for_each_tile(values.rows, op.terms, [&](RowRange rows, RowRange next) {
    const Tile gated = scratch_tile(gradient_storage, kTileRows, values.cols);
    gate_rows(op.gradient, values.row(rows.first).address(), values.cols, rows, {0, values.cols}, gated,
              nullptr);
    for (std::size_t index = 0; index < op.terms.size(); ++index) {
      const LinearTerm& term = op.terms[index];
      if (term.input_gradient.rows == 0) continue;
      Lookahead lookahead;
      add_rows(lookahead, term.input_gradient, rows);
      add_rows(lookahead, values, next);
      const Tile result = result_tile(term.input_gradient.cols);
      const BitWord* masks = kernel.is_masked ? op.gradient.gate.address() + rows.first * words : nullptr;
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

void run(const Linear& op, std::optional<Bf16Unit> unit, Array<float>& scratch) {
  const PackedWeights weights(op.terms, false, {unit}, scratch);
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

void run(const LinearBackward& op, std::optional<Bf16Unit> unit, Array<float>& scratch,
         Array<float>& matrix_scratch) {
  const bool passes_gradient =
      std::ranges::any_of(op.terms, [](const LinearTerm& term) { return term.input_gradient.rows > 0; });
  if (op.has_edges() && (passes_gradient || !can_sum_on_the_way(op.along_edges)))
    return run(with_edges_summed(op, scratch, matrix_scratch), unit, scratch, matrix_scratch);
  Kernel kernel = {unit};
  kernel.is_masked = kernel.can_be_masked() && is_mostly_shut(op);
  weight_gradients(op, kernel, scratch);
  if (!passes_gradient) return;
  const auto heads_start_words = [](const LinearTerm& term) {
    return term.heads == 1 || term.weight.cols / term.heads % kWordBits == 0;
  };
  kernel.is_masked &= std::ranges::all_of(op.terms, heads_start_words);
  input_gradients(op, kernel, scratch);
}

}  // namespace gnntrain::cpu
