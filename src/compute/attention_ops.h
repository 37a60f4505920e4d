// The ops that attention is made of, under the rules of ops.h. What they keep for an edge is one number for
// each head, in a matrix of [entries, heads], and never a row of features.
#pragma once

#include "compute/ops.h"

namespace gnntrain {

// The derivative of the leaky ReLU in a score, and so the factor that turns z into it.
inline constexpr float kLeak = 0.2F;
constexpr float leaky_slope(float z) { return z > 0 ? 1 : kLeak; }

// Attention dropout decides with 16 random bits, which belong to the row's node and to the number
// place * heads + head, where `place` is the entry's within its row.
inline constexpr std::size_t kDecisionsInDraw = 8;
constexpr RandomWords attention_draw(RandomKey stream, std::uint32_t node, std::size_t number) {
  return random_words(stream, node, low_word(number / kDecisionsInDraw));
}
// `word` is the draw's word number % 8 / 2.
constexpr bool keeps_attention(std::uint32_t word, std::size_t number, std::uint32_t keep) {
  return (word >> kKeepBits * (number % 2) & (kKeepAll - 1)) < keep;
}

// A block's edges, by destination or by source. Their own weights are not read.
struct EdgeRows {
  SparseRows sparse;
  DevicePtr<const std::uint32_t> order;  // By source: where each entry is among those by destination.

  // For code on the device.
  constexpr std::size_t edge_of(std::size_t entry) const { return order ? order.address()[entry] : entry; }
};

// Entry (i, j) scores leaky_relu(own[i] + others[j] + edges[entry]). Each has a column for each head.
struct NodeScores {
  DevicePtr<const float> own;
  DevicePtr<const float> others;
  DevicePtr<const float> edges;  // Optional.
};

// shares = the softmax of the scores within each row and head, and weights = scale * dropout(shares).
// An entry whose own weight is zero takes no part.
struct EdgeSoftmax {
  SparseRows sparse;
  NodeScores nodes;  // If not given, `shares` holds the scores.
  Dropout dropout;
  float scale = 1;
  DeviceMatrix shares;
  DevicePtr<float> weights;  // May be `shares`.
};

// Turns the gradient of the weights into that of the scores, or with `nodes` into that of their sum.
struct EdgeSoftmaxBackward {
  SparseRows sparse;
  NodeScores nodes;
  DevicePtr<const float> shares;
  DevicePtr<const float> weights;
  DeviceMatrix gradient;
};

// output[i] = the sum of `values` over row i's entries.
struct SumEntries {
  EdgeRows edges;
  DevicePtr<const float> values;
  DeviceMatrix output;
};

// A row is either split, with `width` columns for each head, or `width` columns that all heads share.
struct HeadShape {
  std::size_t heads = 1;
  std::size_t width = 0;

  constexpr std::size_t columns() const { return heads * width; }
  // The columns from one head's part to the next, in a row of `cols`.
  constexpr std::size_t step(std::size_t cols) const { return cols > width ? width : 0; }
};

// For each entry (i, j) and head, weight * the head's part of input[j] is added to its part of z[i], and
// output = epilogue(z). By source, with the same weights, this is the backward pass for the input.
struct HeadAggregate {
  EdgeRows edges;
  HeadShape shape;
  DevicePtr<const float> weights;
  ConstMatrix input;
  Epilogue epilogue;
  DeviceMatrix output;
};

// For each entry (i, j) and head, the dot product of the head's parts of own[i] and others[j]. This is
// HeadAggregate's backward pass for the weights.
struct EdgeDots {
  SparseRows sparse;
  HeadShape shape;
  ConstMatrix own;
  ConstMatrix others;
  DevicePtr<float> output;
};

// GATv2's scores: for each entry (i, j) and head, the dot product of the head's parts of `vector` and
// leaky_relu(own[i] + others[j]). All three are split.
struct PairScores {
  SparseRows sparse;
  HeadShape shape;
  ConstMatrix own;
  ConstMatrix others;
  DevicePtr<const float> vector;
  DevicePtr<float> output;
};

// From the gradient of those scores, finds that of `own`; by source, own and others change places.
struct PairScoresBackward {
  EdgeRows edges;
  HeadShape shape;
  ConstMatrix own;
  ConstMatrix others;
  DevicePtr<const float> vector;
  DevicePtr<const float> gradient;
  DeviceMatrix output;
  std::size_t rows_to_add = 0;  // As in LinearTerm.
  bool for_vector = false;      // Finds in its place each row's part of the vector's gradient.
};

}  // namespace gnntrain
