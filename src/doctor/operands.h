// Operands that several ops have in common, on the device and on the host.
#pragma once

#include <numbers>
#include <utility>

#include "doctor/trial.h"

namespace gnntrain {

using Doubles = std::vector<double>;

// What is left of a gradient that is added to in its first `rows` rows, before anything is added.
inline Doubles leading_rows(const Operand& earlier, std::size_t rows) {
  Doubles values(earlier.host.size());
  std::copy_n(earlier.host.begin(), rows * earlier.device.cols, values.begin());
  return values;
}

// Adds the product of two matrices to some columns of a third, from `first_col` on. `left(row, k)` and
// `right(k, col)` give the factors, whose sides are shape.rows, shape.in and shape.out.
template <class Left, class Right>
void add_product(OpShape shape, const Left& left, const Right& right, Doubles& sums,
                 std::size_t first_col = 0) {
  constexpr std::size_t kDepth = 64;  // So many rows of `right` stay in the cache.
  Doubles panel(kDepth * shape.out);
  for (std::size_t first = 0; first < shape.in; first += kDepth) {
    const std::size_t depth = std::min(kDepth, shape.in - first);
    for (std::size_t at = 0; at < depth * shape.out; ++at)
      panel[at] = right(first + at / shape.out, at % shape.out);
    for (std::size_t row = 0; row < shape.rows; ++row) {
      double* sum = &sums[row * (sums.size() / shape.rows) + first_col];
      for (std::size_t k = 0; k < depth; ++k) {
        const double factor = left(row, first + k);
        for (std::size_t col = 0; col < shape.out; ++col) sum[col] += factor * panel[k * shape.out + col];
      }
    }
  }
}

// The columns of a matrix from `first_col` on, as a factor.
template <class Values>
auto columns_of(const Values& values, std::size_t cols, std::size_t first_col = 0) {
  return [&values, cols, first_col](std::size_t row, std::size_t col) -> double {
    return values[row * cols + first_col + col];
  };
}

template <class Factor>
auto turned(Factor factor) {
  return [factor](std::size_t i, std::size_t j) { return factor(j, i); };
}

struct DropoutOperands {
  DropoutOperands(Trial& trial, double rate) {
    for (std::size_t row = 0; row < trial.shape.rows; ++row) nodes.push_back(trial.numbers.below(UINT32_MAX));
    device = {keep_for_rate(rate), {3, 4}, trial.upload(nodes)};
  }

  // Quickest for one column after another.
  double factor(std::size_t row, std::size_t col) const {
    if (!device.active()) return 1;
    if (const std::pair block(row, col / 128); std::exchange(latest_block, block) != block)
      kept = kept_columns(device.stream, device.keep, nodes[row], low_word(col / 128));
    return (kept[col / 32 % 4] >> col % 32 & 1U) != 0 ? device.scale() : 0;
  }

  std::vector<std::uint32_t> nodes;
  Dropout device;
  mutable std::pair<std::size_t, std::size_t> latest_block = {SIZE_MAX, 0};
  mutable RandomWords kept = {};
};

inline std::pair<double, double> value_and_slope(Activation activation, double z) {
  switch (activation) {
    case Activation::relu:
      return {std::max(z, 0.0), z > 0};
    case Activation::elu:
      return z < 0 ? std::pair(std::expm1(z), std::exp(z)) : std::pair(z, 1.0);
    case Activation::gelu: {
      const double share = std::erfc(-z / std::numbers::sqrt2) / 2;
      return {z * share, share + z * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi)};
    }
    case Activation::none:
      break;
  }
  return {z, 1};
}

// An epilogue that does everything, adding in place to the first half of the output's rows.
struct FullEpilogue {
  FullEpilogue(Trial& trial, Activation activation)
      : bias(trial.random(1, trial.shape.out)),
        output(trial.random(trial.shape.rows, trial.shape.out)),
        dropout(trial, 0.3) {
    device = {bias.device.data, output.device.slice(0, trial.shape.rows / 2), activation, dropout.device,
              trial.upload(std::vector<BitWord>(trial.shape.rows * bit_words(trial.shape.out)))};
    if (activation == Activation::elu || activation == Activation::gelu) {
      device.slope = trial.random(trial.shape.rows, trial.shape.out).device.data;
    }
  }

  void expect(Trial& trial, Doubles z) const {
    const std::size_t cols = trial.shape.out;
    const std::vector<BitWord> gate = trial.download(device.gate, trial.shape.rows * bit_words(cols));
    const std::vector<float> actual = trial.download(output.device.data, z.size());
    Comparison gates = {"gate", Doubles(z.size()), Doubles(z.size())};
    Doubles slopes(z.size());
    for (std::size_t at = 0; at < z.size(); ++at) {
      const std::size_t row = at / cols;
      const std::size_t col = at % cols;
      const double sum = z[at] + bias.at(0, col) + (row < device.addend.rows ? output.at(row, col) : 0);
      const auto [value, slope] = value_and_slope(device.activation, sum);
      z[at] = value * dropout.factor(row, col);
      slopes[at] = slope;
      gates.actual[at] =
          static_cast<double>(gate[row * bit_words(cols) + col / kWordBits] >> col % kWordBits & 1U);
      gates.expected[at] =
          device.activation == Activation::relu ? actual[at] > 0 : dropout.factor(row, col) > 0;
    }
    trial.expect("output", output.device.data, std::move(z));
    trial.comparisons.push_back(std::move(gates));
    if (device.slope) trial.expect("slope", device.slope, std::move(slopes));
  }

  Operand bias;
  Operand output;
  DropoutOperands dropout;
  Epilogue device;
};

// A gradient with `open` gates in four, or with no gate and no slope at all.
struct GatedOperands {
  GatedOperands(Trial& trial, std::uint32_t open) : sums(trial.shape.out) {
    const auto [rows, in, cols] = trial.shape;
    const Operand given = trial.random(rows, cols, 1 / std::sqrt(static_cast<float>(rows)));
    const Operand slope = trial.random(rows, cols);
    std::vector<BitWord> gate(rows * bit_words(cols));
    values = given.device;
    z.reserve(rows * cols);
    for (std::size_t at = 0; at < rows * cols; ++at) {
      const bool passes = trial.numbers.below(4) < open;
      gate[at / cols * bit_words(cols) + at % cols / kWordBits] |= BitWord{passes} << at % cols % kWordBits;
      factors.push_back(passes ? 2.0 * (open < 4 ? slope.host[at] : 1) : 0);
      z.push_back(factors.back() * given.host[at]);
      sums[at % cols] += z.back();
    }
    device = open < 4 ? GatedGradient{values, trial.upload(gate), slope.device.data, 2}
                      : GatedGradient{values, {}, {}, 2};
  }

  DeviceMatrix values;
  GatedGradient device;
  Doubles factors;  // That turn the values into z.
  Doubles z;
  Doubles sums;
};

// Some rows are empty. The middle one is a hub, and so are the two after it, whose pieces lie side by side.
struct SparseOperand {
  SparseOperand(Trial& trial, std::size_t hub_length) {
    for (std::size_t row = 0; row < trial.shape.rows; ++row) {
      const std::size_t past_middle = row - trial.shape.rows / 2;
      const std::size_t length = past_middle == 0  ? hub_length
                                 : past_middle < 3 ? 250 + trial.numbers.below(140)
                                                   : trial.numbers.below(6);
      for (const float weight : trial.numbers.floats(length)) {
        columns.push_back(trial.numbers.below(trial.shape.in));
        weights.push_back(weight / std::sqrt(static_cast<float>(length)));
        rows.push_back(row);
      }
      offsets.push_back(low_word(columns.size()));
    }
    device = {trial.shape.rows, columns.size(), trial.upload(offsets), trial.upload(columns),
              trial.upload(weights)};
  }

  Doubles times(const std::vector<float>& table, std::size_t cols) const {
    Doubles sums(device.rows * cols);
    for (std::size_t entry = 0; entry < columns.size(); ++entry) {
      for (std::size_t col = 0; col < cols; ++col) {
        sums[rows[entry] * cols + col] +=
            static_cast<double>(weights[entry]) * table[columns[entry] * cols + col];
      }
    }
    return sums;
  }

  std::vector<std::uint32_t> offsets = {0};
  std::vector<std::uint32_t> columns;
  std::vector<float> weights;
  std::vector<std::size_t> rows;  // Of each entry.
  SparseRows device;
};

}  // namespace gnntrain
