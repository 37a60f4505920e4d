#include <algorithm>

#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {

void edge_gradient_case(Trial& trial, const EdgeGradientSettings& settings) {
  const auto [rows, in, cols] = trial.shape;
  // A joined gradient's second halves go to as many leading rows.
  const std::size_t leading = settings.is_joined ? std::min(in, rows) : rows / 2;
  trial.shape.in = settings.is_joined ? leading : in;
  SparseOperand sparse(trial, settings.hub_length);
  sparse.device.longest = low_word(std::max<std::size_t>(settings.hub_length, 390));
  const Operand values = trial.random(trial.shape.in, settings.is_joined ? 2 * cols : cols,
                                      1 / std::sqrt(static_cast<float>(rows)));
  GatedOperands gradient(trial, 2);
  gradient.device.values.rows = settings.is_joined ? 0 : leading;
  const Operand input = trial.random(rows, 3);
  const Operand bias = trial.random(1, cols);
  const LinearTerm term = {input.device, trial.random(3, cols).device, trial.random(3, cols).device};
  trial.backend.run(LinearBackward{
      {&term, 1}, gradient.device, bias.device.data, {sparse.device, values.device, settings.is_joined}});

  const Doubles along = sparse.times(values.host, values.device.cols);
  Doubles z(rows * cols);
  Doubles sums(cols);
  for (std::size_t at = 0; at < z.size(); ++at) {
    const std::size_t row = at / cols;
    const std::size_t col = at % cols;
    z[at] = along[row * values.device.cols + col] * gradient.factors[at];
    if (row < leading)
      z[at] += settings.is_joined ? values.at(row, cols + col) * gradient.factors[at] : gradient.z[at];
    sums[col] += z[at];
  }
  Doubles products(3 * cols);
  add_product({3, rows, cols}, turned(columns_of(input.host, 3)), columns_of(z, cols), products);
  trial.expect("weight gradient", term.weight_gradient.data, products);
  trial.expect("bias gradient", bias.device.data, sums);
}

void join_case(Trial& trial, bool bf16) {
  const auto [rows, in, cols] = trial.shape;
  const SparseOperand sparse(trial, 64);
  const std::size_t sources = trial.shape.rows = std::max(rows, in);
  const DropoutOperands dropout(trial, 0.3);
  const RoundedOperand input = trial.rounded(sources, cols, bf16);
  const Operand bias = trial.random(1, cols);
  const DevicePtr<BitWord> gate = trial.upload(std::vector<BitWord>(sources * bit_words(cols)));
  const MixedMatrix output = trial.rounded(rows, 2 * cols, bf16).device;
  trial.backend.run(AggregateAndJoin{
      sparse.device, input.device, {bias.device.data, {}, Activation::relu, dropout.device, gate}, output});

  std::vector<float> finished(sources * cols);
  for (std::size_t at = 0; at < finished.size(); ++at)
    finished[at] = std::max(input.host[at] + bias.host[at % cols], 0.0F) *
                   static_cast<float>(dropout.factor(at / cols, at % cols));
  const Doubles sums = sparse.times(finished, cols);
  Doubles both(rows * 2 * cols);
  for (std::size_t row = 0; row < rows; ++row) {
    std::copy_n(&sums[row * cols], cols, &both[2 * row * cols]);
    std::copy_n(&finished[row * cols], cols, &both[(2 * row + 1) * cols]);
  }
  trial.expect("output", output, both);

  std::vector<bool> is_read(sources);
  std::fill_n(is_read.begin(), rows, true);
  for (const std::uint32_t source : sparse.columns) is_read[source] = true;
  const std::vector<BitWord> words = trial.download(gate, sources * bit_words(cols));
  Comparison& gates = trial.comparisons.emplace_back(Comparison{"gate"});
  for (std::size_t at = 0; at < finished.size(); ++at) {
    if (!is_read[at / cols]) continue;
    gates.actual.push_back(static_cast<double>(
        words[at / cols * bit_words(cols) + at % cols / kWordBits] >> at % cols % kWordBits & 1U));
    gates.expected.push_back(finished[at] > 0 ? 1 : 0);
  }
}

}  // namespace gnntrain
