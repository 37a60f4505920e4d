// The ops that a back end implements: their operands and what they compute.
//
// An op's result depends on its operands alone, never on the number of threads. A row of a forward
// result does not depend on the other rows either, but for the rounding of cuBLAS's products. Outputs do not
// overlap inputs unless noted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/memory.h"
#include "compute/device.h"
#include "compute/dropout.h"
#include "compute/neighbor_draw.h"

namespace gnntrain {

enum class Activation { none, relu, elu, gelu };

// A bit for each element of a matrix; every row starts a new word, and unused bits are zero.
using BitWord = std::uint64_t;
inline constexpr std::size_t kWordBits = 64;
constexpr std::size_t bit_words(std::size_t cols) { return divide_up(cols, kWordBits); }

// What happens to a result z on its way out: y = dropout(activation(z + bias + addend)).
struct Epilogue {
  DevicePtr<const float> bias;
  ConstMatrix addend;  // May be the output itself. Rows that it lacks count as zero.
  Activation activation = Activation::none;
  Dropout dropout;

  // Written, if given, for the backward pass.
  DevicePtr<BitWord> gate;  // Clear where dropout or ReLU stops the gradient.
  DevicePtr<float> slope;   // The derivative of ELU or GELU.

  // For a kernel that adds to `output` itself: takes out an addend that is already there, and returns its
  // rows.
  std::size_t take_addend_in(MixedMatrix output) {
    const std::size_t rows =
        addend.data.as<const std::byte>().address() == output.data.address() ? addend.rows : 0;
    if (rows > 0) addend = {};
    return rows;
  }

  bool changes_nothing() const {
    return !bias && addend.rows == 0 && activation == Activation::none && !dropout.active() && !gate;
  }
};

// The gradient of z, given as that of y and what the epilogue saved: gate ? values * scale * slope : 0.
struct GatedGradient {
  ConstMatrix values;
  DevicePtr<const BitWord> gate;
  DevicePtr<const float> slope;
  float scale = 1;
};

// output = epilogue(input). The output may be the input.
struct Elementwise {
  ConstMatrix input;
  Epilogue epilogue;
  DeviceMatrix output;
};

// Writes out the gradient of z, which may replace `gradient.values`, and its column sums.
struct EpilogueBackward {
  GatedGradient gradient;
  DeviceMatrix output;
  DevicePtr<float> bias_gradient;  // Optional.
};

// A sparse matrix in CSR form: a block's edges, or the entries of embedding bags.
struct SparseRows {
  std::size_t rows = 0;
  std::size_t entries = 0;
  DevicePtr<const std::uint32_t> offsets;
  DevicePtr<const std::uint32_t> columns;
  DevicePtr<const float> weights;
  std::uint32_t longest = UINT32_MAX;  // No row has more entries. A GPU saves a launch if that is few.
};

struct LinearTerm {
  ConstMixed input;    // [rows, in]
  ConstMatrix weight;  // [in, out]

  // For the backward pass.
  DeviceMatrix weight_gradient;
  DeviceMatrix input_gradient;  // Not computed if it has no rows.
  std::size_t rows_to_add = 0;  // These leading rows of it are added to; the rest are overwritten.

  // With several, the input is [rows, heads * in], and each head's part of it gives that head's columns of
  // the output alone.
  std::size_t heads = 1;
};

// output = epilogue(sum of input * weight over the terms).
struct Linear {
  std::span<const LinearTerm> terms;
  Epilogue epilogue;
  MixedMatrix output;
  // The factors may be rounded to bfloat16. Sums stay float32. Without it, no operand is bfloat16.
  bool bf16 = false;
};

// The part of a gradient that comes back along a block's edges: transposed * values.
struct EdgeGradient {
  SparseRows transposed;
  ConstMatrix values;
  // The values are the gradient of an AggregateAndJoin's output. The first half of each row goes along the
  // edges, and the second half to the row of the same number.
  bool is_joined = false;
};

struct LinearBackward {
  std::span<const LinearTerm> terms;
  GatedGradient gradient;
  DevicePtr<float> bias_gradient;  // Optional.
  // Optional: joins `gradient.values` before the gate, so that the sum need not pass through memory twice.
  // Those values then have only some leading rows, and none if this `is_joined`.
  EdgeGradient along_edges;
  bool bf16 = false;  // As in Linear.

  bool has_edges() const { return along_edges.transposed.rows > 0; }
  std::size_t rows() const { return has_edges() ? along_edges.transposed.rows : gradient.values.rows; }
};

// output = epilogue(sparse * input). With a block's edges this aggregates neighbours; with sparse
// features and a table of weights it is an embedding bag; with either one transposed it is the
// backward pass, which therefore needs no atomics.
struct Aggregate {
  SparseRows sparse;
  ConstMixed input;
  Epilogue epilogue;
  MixedMatrix output;
};

// With h = epilogue(input), row i of the output is row i of sparse * h, followed by row i of h. So one
// product serves a node's neighbours and the node, and h is never stored. The epilogue has no addend, and
// ReLU or no activation. Its gate is written for the rows that are read. The sparse rows should be short.
struct AggregateAndJoin {
  SparseRows sparse;
  ConstMixed input;
  Epilogue epilogue;
  MixedMatrix output;
};

// Dense features as they are stored: row after row, without padding, in float32 or float16.
struct FeatureTable {
  DevicePtr<const std::byte> data;
  std::size_t rows = 0;
  std::size_t width = 0;
  bool halves = false;

  constexpr std::size_t row_bytes() const { return width * (halves ? 2 : 4); }
};

// output[i] = table[places[i]], where the rows of `extra` follow the table's last.
struct GatherRows {
  FeatureTable table;
  DevicePtr<const std::byte> extra;
  DevicePtr<const std::uint32_t> places;
  MixedMatrix output;
};

// output = sparse * table
struct ReduceRows {
  SparseRows sparse;
  FeatureTable table;
  MixedMatrix output;
};

// As ReduceRows, over the edges that the uniform sampler would draw for `nodes`.
struct DrawAndReduce {
  NeighborDraw draw;
  DevicePtr<const std::uint32_t> nodes;
  FeatureTable table;
  MixedMatrix output;
  DevicePtr<std::byte> own_rows;  // Optional: table[nodes[i]], in the output's type.
  // Row i of both is written in the place of row i * spacing, so that with 2 they can lie side by side.
  std::uint32_t spacing = 1;
};

// Dropout on the weights of a sparse matrix. An entry's place in its row stands for its column.
struct DropEntries {
  SparseRows sparse;
  Dropout dropout;
  DevicePtr<float> weights;
};

// output[i] = input[order[i]]
struct Reorder {
  DevicePtr<const float> input;
  DevicePtr<const std::uint32_t> order;
  std::size_t count = 0;
  DevicePtr<float> output;
};

// Accumulates on the device over many steps. All zero bytes is the empty state.
struct LossTotals {
  double loss = 0;
  std::uint64_t rows = 0;
  std::uint64_t correct = 0;
  std::uint64_t first_bad_step = 0;  // The first step whose loss was not finite; 0 if none was.
};

// Cross-entropy of softmax(logits) against the labels, added to `totals`.
struct SoftmaxLoss {
  ConstMatrix logits;
  DevicePtr<const std::int32_t> labels;
  std::uint64_t step = 1;  // Counts from 1.
  DevicePtr<LossTotals> totals;
  DevicePtr<float> gradient;             // Optional: of the mean loss, with respect to the logits.
  DevicePtr<std::int32_t> predictions;   // Optional: the first class with the largest logit.
  DevicePtr<const float> class_weights;  // Optional: a row's loss is multiplied by that of its label.
  std::size_t other_rows = 0;            // That the mean is also over, on other ranks.
};

enum class PointwiseError {
  sigmoid,   // Cross-entropy of sigmoid(output) against a target of 0 or 1. One below 0 is missing.
  squared,   // (output - target)^2
  absolute,  // |output - target|
  huber,     // Half the square up to a distance of 1, and beyond it the distance less a half.
};

// Compares each output with its own target. A row's loss is the mean over the targets that it has, at least
// one, and is added to `totals`, whose `correct` stays as it is.
struct PointwiseLoss {
  PointwiseError error = PointwiseError::squared;
  ConstMatrix outputs;
  DevicePtr<const float> targets;  // Of the outputs' shape.
  std::uint64_t step = 1;          // Counts from 1.
  DevicePtr<LossTotals> totals;
  DevicePtr<float> gradient;  // Optional: of the mean loss, with respect to the outputs.
  // Optional, for the sigmoid: by column, what a target of 1 weighs.
  DevicePtr<const float> positive_weights;
  std::size_t other_rows = 0;  // As in SoftmaxLoss.
};

inline constexpr double kClipEpsilon = 1e-6;

// Multiplies the gradients by min(1, max_norm / (their Euclidean norm + kClipEpsilon)).
struct ClipGradients {
  double max_norm = 0;
  std::size_t count = 0;
  DevicePtr<float> gradients;
};

enum class OptimizerType { adam, adamw, sgd, rmsprop, adagrad, ftrl };

inline constexpr double kAdamBeta1 = 0.9;
inline constexpr double kAdamBeta2 = 0.999;
inline constexpr double kAdamEpsilon = 1e-8;

inline constexpr float kFtrlStart = 0.1F;  // Of its sum of squares.

// One update of a flat buffer of weights, as PyTorch's optimizer of the same name makes it by default.
//
// FTRL-Proximal is that of McMahan et al. (KDD 2013), without beta or L2. In place of their z, the first
// moment is what the L1 penalty has cut off it, so that zero is its start for any weights.
struct OptimizerStep {
  OptimizerType type = OptimizerType::adam;
  double learning_rate = 0;
  double weight_decay = 0;
  double momentum = 0;     // For SGD.
  std::uint64_t step = 1;  // Counts from 1.
  std::size_t count = 0;
  DevicePtr<float> weights;
  DevicePtr<const float> gradients;
  DevicePtr<float> first_moments;
  DevicePtr<float> second_moments;  // Not used by SGD.
  double l1 = 0;                    // For FTRL.
  // If given, the weights and moments are tables `cols` wide, and the gradients are those of these rows
  // alone, none of which is there twice.
  DevicePtr<const std::uint32_t> rows;
  std::size_t cols = 1;

  constexpr bool uses_first_moments() const {
    return type != OptimizerType::rmsprop && type != OptimizerType::adagrad;
  }
  // For code on the device: that of the weight whose gradient is at `at`.
  constexpr std::size_t place_of(std::size_t at) const {
    return rows ? rows.address()[at / cols] * cols + at % cols : at;
  }
};

}  // namespace gnntrain
