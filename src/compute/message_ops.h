// The ops on messages that an edge's features change before an activation, under the rules of ops.h. Such a
// message is as wide as a node's vector, and is never stored: the backward pass needs one bit of each value.
#pragma once

#include "compute/attention_ops.h"

namespace gnntrain {

// Dense columns and then sparse ones. Either part may be empty.
struct FeatureRows {
  ConstMatrix dense;
  SparseRows bags;
};

// Entry (i, j) has z = others[j] + own[i] + bias + features[entry] * weight. Its message is z where that is
// positive, and leak * z elsewhere.
struct Messages {
  SparseRows sparse;  // Its weights are not read.
  ConstMatrix others;
  DevicePtr<const float> own;   // Optional.
  DevicePtr<const float> bias;  // Optional.
  FeatureRows features;
  DevicePtr<const float> weight;
  float leak = 0;
  // Written, if given: a row for each entry, set where z is positive. Its unused bits hold anything.
  DevicePtr<BitWord> gate;
};

// output[i] = the sum of row i's messages, each head's part of which is multiplied by factors[entry, head].
struct SumMessages {
  Messages messages;
  HeadShape shape;
  DevicePtr<const float> factors;
  DeviceMatrix output;
};

// For each entry and head, the dot product of the head's parts of `vector` and of the message.
struct ScoreMessages {
  Messages messages;
  HeadShape shape;
  DevicePtr<const float> vector;
  DevicePtr<float> output;
};

// The gradient of z, as a matrix that nothing stores. An entry's row is values[rows[entry]], times
// factors[entry, head], and times `leak` where the gate is clear.
struct MessageGradient {
  HeadShape shape;
  DevicePtr<const BitWord> gate;
  float leak = 0;
  DevicePtr<const float> factors;
  DevicePtr<const float> values;
  DevicePtr<const std::uint32_t> rows;  // Without them, the values are one row.

  // For code on the device.
  constexpr const float* values_of(std::size_t entry) const {
    return values.address() + (rows ? rows.address()[entry] * shape.columns() : 0);
  }
};

// output = sparse * gradient. Without columns, entry k names row k; without weights, each counts once.
struct SumMessageGradients {
  SparseRows sparse;
  MessageGradient gradient;
  DeviceMatrix output;
  std::size_t rows_to_add = 0;  // As in LinearTerm.
};

// weight_gradient = dense' * gradient. `dense` has a row for each entry, and may have no columns.
struct MessageWeightGradient {
  ConstMatrix dense;
  MessageGradient gradient;
  DevicePtr<float> weight_gradient;
  DevicePtr<float> bias_gradient;  // Optional: the gradient's column sums.
};

}  // namespace gnntrain
