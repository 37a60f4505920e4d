// Norms, the largest of a node's neighbours, and other ops on whole rows, under the rules of ops.h.
#pragma once

#include "compute/ops.h"

namespace gnntrain {

// Layer norm standardises each row, and batch norm each column. The constants are PyTorch's.
enum class Norm { none, layer, batch };
inline constexpr float kNormEpsilon = 1e-5F;
constexpr void move_towards(float& running, float seen) { running += 0.1F * (seen - running); }

// One of each for every row or column that is standardised.
struct NormStatistics {
  DevicePtr<float> means;
  DevicePtr<float> scales;  // 1 / sqrt(variance + kNormEpsilon)
};

// output = epilogue((input - mean) * scale * weight), with a weight for each column.
struct ApplyNorm {
  Norm norm = Norm::layer;
  ConstMatrix input;
  DevicePtr<const float> weight;
  NormStatistics statistics;  // Written.
  Epilogue epilogue;
  DeviceMatrix output;

  // Batch norm in training uses the input's statistics, so that a row depends on the others, and moves these
  // towards them if there are at least two rows. Otherwise it uses these.
  bool training = false;
  DevicePtr<float> running_means;
  DevicePtr<float> running_variances;
};

// Of an ApplyNorm in training, from the gradient of its result before the epilogue.
struct ApplyNormBackward {
  Norm norm = Norm::layer;
  ConstMatrix input;
  DevicePtr<const float> weight;
  NormStatistics statistics;
  ConstMatrix gradient;
  DevicePtr<const float> bias_gradient;  // The gradient's column sums.
  DevicePtr<float> weight_gradient;
  DeviceMatrix input_gradient;
  std::size_t rows_to_add = 0;  // As in LinearTerm.
};

// output[i] = the largest of input[j] over row i's entries, column by column, or 0 if there are none.
struct AggregateMax {
  SparseRows sparse;
  ConstMatrix input;
  DeviceMatrix output;
  DevicePtr<float> ties;  // Optional: how many entries have that value.
};

// Takes `count` more entries of one value into a largest value and its ties.
constexpr void take_larger(float& largest, float& ties, float value, float count) {
  if (value > largest) {
    largest = value;
    ties = count;
  } else if (value == largest) {
    ties += count;
  }
}

// Entries that tie get equal shares of the gradient.
struct AggregateMaxBackward {
  SparseRows transposed;
  ConstMatrix input;
  DevicePtr<const float> output;
  DevicePtr<const float> ties;
  DevicePtr<const float> gradient;
  DeviceMatrix input_gradient;
  std::size_t rows_to_add = 0;  // As in LinearTerm.
};

// output = epilogue((1 + excess) * input), for one number `excess`.
struct ScaleRows {
  ConstMatrix input;
  DevicePtr<const float> excess;
  Epilogue epilogue;
  DeviceMatrix output;
};

// One number: the sum of left * right over all elements.
struct Dot {
  ConstMatrix left;
  DevicePtr<const float> right;
  DevicePtr<float> output;
};

// For each of `rows` rows i, copies `cols` values from row `from[i]` of the input to row `to[i]` of the
// output, and leaves the rest of that alone. Without `from` or `to`, it is row i. No row may be in `to`
// twice.
struct CopyBlock {
  ConstMatrix input;
  DeviceMatrix output;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t input_column = 0;
  std::size_t output_column = 0;
  DevicePtr<const std::uint32_t> from;
  DevicePtr<const std::uint32_t> to;

  // For code on the device.
  constexpr const float* source(std::size_t i) const {
    return input.row(from ? from.address()[i] : i).address() + input_column;
  }
  constexpr float* target(std::size_t i) const {
    return output.row(to ? to.address()[i] : i).address() + output_column;
  }
};

// A row of the output is that of `dense`, followed by that of `sparse` written out in full.
struct JoinColumns {
  ConstMatrix dense;
  SparseRows sparse;
  DeviceMatrix output;
};

}  // namespace gnntrain
