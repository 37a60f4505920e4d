#include <numeric>

#include "compute/message_ops.h"
#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {
namespace {

// Multiples of an eighth, whose sums and products are exact. So a kernel is on the same side of each gate.
Operand eighths(Trial& trial, std::size_t rows, std::size_t cols) {
  std::vector<float> values = trial.numbers.floats(rows * cols);
  for (float& value : values) value = std::round(8 * value) / 8;
  return {{trial.upload(values), rows, cols}, values};
}

// As GINE has them, or with heads as GATv2 does.
struct MessageOperands {
  static constexpr std::size_t kSparseWidth = 5;

  MessageOperands(Trial& trial, bool has_heads)
      : sparse(trial, 2100),
        entries(sparse.columns.size()),
        shape(has_heads ? HeadShape{2 + trial.shape.in % 2, divide_up(trial.shape.out, 2)}
                        : HeadShape{1, trial.shape.out}),
        cols(shape.columns()),
        leak(has_heads ? kLeak : 0),
        dense(eighths(trial, entries, trial.shape.rows % 6)),
        factors(trial.random(entries, shape.heads, 0.03F)) {}

  // Makes the rest of the operands, and works out each z.
  Messages messages(Trial& trial) {
    const Operand others = eighths(trial, trial.shape.in, cols);
    const Operand own = eighths(trial, leak > 0 ? trial.shape.rows : 1, cols);
    const Operand weight = eighths(trial, dense.device.cols + kSparseWidth, cols);
    const bool has_bags = trial.shape.rows % 6 != 5;
    std::vector<std::uint32_t> offsets = {0};
    std::vector<std::uint32_t> columns;
    const Operand values = eighths(trial, entries, 2);
    for (std::size_t entry = 0; entry < entries; ++entry) {
      for (std::uint32_t left = has_bags ? trial.numbers.below(3) : 0; left > 0; --left)
        columns.push_back(trial.numbers.below(kSparseWidth));
      offsets.push_back(low_word(columns.size()));
      for (std::size_t col = 0; col < cols; ++col) {
        double sum = others.at(sparse.columns[entry], col) + own.at(leak > 0 ? sparse.rows[entry] : 0, col);
        for (std::size_t at = 0; at < dense.device.cols; ++at)
          sum += dense.at(entry, at) * weight.at(at, col);
        for (std::size_t at = offsets[entry]; at < columns.size(); ++at)
          sum += values.host[at] * weight.at(dense.device.cols + columns[at], col);
        z.push_back(sum);
      }
    }
    Messages op = {.sparse = sparse.device,
                   .others = others.device,
                   .features = {dense.device},
                   .weight = weight.device.data,
                   .leak = leak,
                   .gate = trial.upload(std::vector<BitWord>(entries * bit_words(cols), 0x5A5A5A5A5A5A5A5A))};
    (leak > 0 ? op.own : op.bias) = own.device.data;
    if (has_bags)
      op.features.bags = {entries, columns.size(), trial.upload(offsets), trial.upload(columns),
                          values.device.data};
    return op;
  }

  double message(std::size_t entry, std::size_t col) const {
    return z[entry * cols + col] * (z[entry * cols + col] > 0 ? 1 : leak);
  }

  void expect_gate(Trial& trial, DevicePtr<BitWord> gate) const {
    const std::vector<BitWord> words = trial.download(gate, entries * bit_words(cols));
    Comparison comparison = {"gate"};
    for (std::size_t at = 0; at < z.size(); ++at) {
      comparison.actual.push_back(is_set(words, at / cols, at % cols) ? 1 : 0);
      comparison.expected.push_back(z[at] > 0 ? 1 : 0);
    }
    trial.comparisons.push_back(comparison);
  }

  // Makes the rest of the operands, and leaves the gradient in `z`.
  MessageGradient gradient(Trial& trial) {
    const Operand values = trial.random(leak > 0 ? 1 : trial.shape.rows, cols);
    std::vector<BitWord> gate(entries * bit_words(cols));
    for (BitWord& word : gate)
      word = BitWord{trial.numbers.below(UINT32_MAX)} << 32 | trial.numbers.below(UINT32_MAX);
    const std::vector<std::uint32_t> rows(sparse.rows.begin(), sparse.rows.end());
    for (std::size_t at = 0; at < entries * cols; ++at) {
      const std::size_t entry = at / cols;
      z.push_back(values.at(leak > 0 ? 0 : rows[entry], at % cols) *
                  factors.at(entry, at % cols / shape.width) * (is_set(gate, entry, at % cols) ? 1 : leak));
    }
    return {shape,
            trial.upload(gate),
            leak,
            factors.device.data,
            values.device.data,
            leak > 0 ? DevicePtr<std::uint32_t>() : trial.upload(rows)};
  }

  bool is_set(const std::vector<BitWord>& gate, std::size_t entry, std::size_t col) const {
    return (gate[entry * bit_words(cols) + col / kWordBits] >> col % kWordBits & 1) != 0;
  }

  SparseOperand sparse;
  std::size_t entries;
  HeadShape shape;
  std::size_t cols;
  float leak;
  Operand dense;
  Operand factors;
  Doubles z;
};

}  // namespace

void sum_messages_case(Trial& trial, bool has_heads) {
  MessageOperands edges(trial, has_heads);
  const SumMessages op = {edges.messages(trial), edges.shape, edges.factors.device.data,
                          trial.random(trial.shape.rows, edges.cols).device};
  trial.backend.run(op);
  Doubles sums(op.output.size());
  for (std::size_t entry = 0; entry < edges.entries; ++entry) {
    for (std::size_t col = 0; col < edges.cols; ++col)
      sums[edges.sparse.rows[entry] * edges.cols + col] +=
          edges.factors.at(entry, col / edges.shape.width) * edges.message(entry, col);
  }
  trial.expect("output", op.output.data, sums);
  edges.expect_gate(trial, op.messages.gate);
}

void score_messages_case(Trial& trial) {
  MessageOperands edges(trial, true);
  const Operand vector = trial.random(1, edges.cols);
  const ScoreMessages op = {edges.messages(trial), edges.shape, vector.device.data,
                            edges.factors.device.data};
  trial.backend.run(op);
  Doubles scores(edges.factors.host.size());
  for (std::size_t entry = 0; entry < edges.entries; ++entry) {
    for (std::size_t col = 0; col < edges.cols; ++col)
      scores[entry * edges.shape.heads + col / edges.shape.width] +=
          vector.at(0, col) * edges.message(entry, col);
  }
  trial.expect("output", op.output, scores);
  edges.expect_gate(trial, op.messages.gate);
}

// With heads, the entries are taken as they lie.
void sum_message_gradients_case(Trial& trial, bool has_heads) {
  MessageOperands edges(trial, has_heads);
  const Operand output = trial.random(trial.shape.rows, edges.cols);
  std::vector<std::uint32_t> order(edges.entries);
  std::iota(order.rbegin(), order.rend(), 0);
  SumMessageGradients op = {edges.sparse.device, edges.gradient(trial), output.device, trial.shape.rows / 2};
  op.sparse.columns = has_heads ? DevicePtr<std::uint32_t>() : trial.upload(order);
  if (has_heads) op.sparse.weights = {};
  trial.backend.run(op);
  Doubles sums = leading_rows(output, op.rows_to_add);
  for (std::size_t at = 0; at < edges.entries; ++at) {
    for (std::size_t col = 0; col < edges.cols; ++col)
      sums[edges.sparse.rows[at] * edges.cols + col] +=
          has_heads ? edges.z[at * edges.cols + col]
                    : edges.sparse.weights[at] * edges.z[order[at] * edges.cols + col];
  }
  trial.expect("output", output.device.data, sums);
}

void message_weight_gradient_case(Trial& trial, bool has_heads) {
  MessageOperands edges(trial, has_heads);
  const std::size_t features = edges.dense.device.cols;
  const DeviceMatrix both = trial.random(features + 1, edges.cols).device;
  const bool has_bias = !has_heads || features == 0;
  trial.backend.run(MessageWeightGradient{edges.dense.device, edges.gradient(trial), both.data,
                                          has_bias ? both.row(features) : DevicePtr<float>()});
  Doubles sums((features + (has_bias ? 1 : 0)) * edges.cols);
  for (std::size_t entry = 0; entry < edges.entries; ++entry) {
    for (std::size_t at = 0; at < sums.size(); ++at)
      sums[at] += (at / edges.cols < features ? edges.dense.at(entry, at / edges.cols) : 1) *
                  edges.z[entry * edges.cols + at % edges.cols];
  }
  trial.expect("gradients", both.data, sums);
}

}  // namespace gnntrain
