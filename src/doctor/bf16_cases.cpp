// The factors here are ones that bfloat16 holds exactly, so its products are held to the tolerance of
// float32.
#include <array>

#include "doctor/each_op.h"
#include "doctor/operands.h"

namespace gnntrain {

void linear_bf16_case(Trial& trial, const Bf16Settings& settings) {
  const auto [rows, in, width] = trial.shape;
  const std::size_t out = settings.heads * width;
  std::vector<LinearTerm> terms;
  Doubles z(rows * out);
  // A GPU rounds a stored output after each term, so that has only one.
  for (const std::size_t depth : {in, std::size_t{3}}) {
    const RoundedOperand input = trial.rounded(rows, settings.heads * depth, settings.is_stored);
    const RoundedOperand weight = trial.rounded(depth, out, false, 0.3F);
    terms.push_back({.input = input.device, .weight = weight.device.floats(), .heads = settings.heads});
    for (std::size_t head = 0; head < settings.heads; ++head) {
      add_product({rows, depth, width}, columns_of(input.host, input.device.cols, head * depth),
                  columns_of(weight.host, out, head * width), z, head * width);
    }
    if (settings.is_stored) break;
  }
  const MixedMatrix output = trial.rounded(rows, out, settings.is_stored).device;
  trial.backend.run(Linear{terms, {.activation = Activation::relu}, output, true});
  for (double& value : z) value = std::max(value, 0.0);
  trial.expect("output", output, z);
}

void linear_backward_bf16_case(Trial& trial, const Bf16Settings& settings, std::uint32_t open) {
  const auto [rows, in, width] = trial.shape;
  const std::size_t heads = settings.heads;
  const std::size_t out = heads * width;
  const RoundedOperand given = trial.rounded(rows, out, false, 1 / std::sqrt(static_cast<float>(rows)));
  std::vector<BitWord> gate(rows * bit_words(out));
  Doubles z(rows * out);
  for (std::size_t at = 0; at < z.size(); ++at) {
    const bool passes = trial.numbers.below(4) < open;
    gate[at / out * bit_words(out) + at % out / kWordBits] |= BitWord{passes} << at % out % kWordBits;
    z[at] = passes ? 2.0 * given.host[at] : 0;
  }
  const std::array inputs = {trial.rounded(rows, heads * in, settings.is_stored),
                             trial.rounded(rows, heads * 3, false)};
  const RoundedOperand weight = trial.rounded(in, out, false);
  const Operand earlier = trial.random(rows, heads * in);
  const std::array terms = {
      LinearTerm{inputs[0].device, weight.device.floats(), trial.random(in, out).device, earlier.device,
                 rows / 2, heads},
      LinearTerm{inputs[1].device, trial.random(3, out).device, trial.random(3, out).device, {}, 0, heads}};
  trial.backend.run(LinearBackward{
      .terms = terms, .gradient = {given.device.floats(), trial.upload(gate), {}, 2}, .bf16 = true});

  for (std::size_t term = 0; term < terms.size(); ++term) {
    const std::size_t depth = terms[term].weight.rows;
    Doubles sums(depth * out);
    for (std::size_t head = 0; head < heads; ++head) {
      add_product({depth, rows, width}, turned(columns_of(inputs[term].host, heads * depth, head * depth)),
                  columns_of(z, out, head * width), sums, head * width);
    }
    trial.expect("weight gradient", terms[term].weight_gradient.data, sums);
  }
  Doubles back = leading_rows(earlier, rows / 2);
  for (std::size_t head = 0; head < heads; ++head) {
    add_product({rows, width, in}, columns_of(z, out, head * width),
                turned(columns_of(weight.host, out, head * width)), back, head * in);
  }
  trial.expect("input gradient", earlier.device.data, back);
}

void aggregate_bf16_case(Trial& trial) {
  const auto [rows, in, cols] = trial.shape;
  const SparseOperand sparse(trial, 3500);
  const RoundedOperand input = trial.rounded(in, cols, true);
  for (const bool rounds : {false, true}) {
    const MixedMatrix output = trial.rounded(rows, cols, rounds).device;
    trial.backend.run(Aggregate{sparse.device, input.device, {}, output});
    trial.expect("output", output, sparse.times(input.host, cols));
  }
}

}  // namespace gnntrain
