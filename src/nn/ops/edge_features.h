// The ops that read the features of the edges of the list's scope. Their `weight` has a row for each feature.
#pragma once

#include "compute/message_ops.h"
#include "nn/op_list.h"

namespace gnntrain {

// For each node of `level`, its row of `addend` plus the reduction of its edges' features times `weight`.
ValueId add_edge_sums(OpList& list, std::size_t level, EdgeUse use, Weight weight, ValueId addend,
                      const EpilogueSpec& epilogue);

// For each node of `level`, the weighted sum of relu(input[j] + features * weight + bias) over its edges. The
// bias is the last row of `weight`.
ValueId add_messages(OpList& list, std::size_t level, ValueId input, Weight weight);

// For any op that reads them: has the batch carry them.
void note_edge_features(OpList& list, std::size_t level, EdgeUse use);

// Those features, with their weight, in one pass.
class WeighedEdges {
 public:
  // `shape` is that of the features, and `weight` may have more rows. They have `rows` rows in this batch.
  WeighedEdges(const Pass& pass, std::size_t level, EdgeShape shape, Weight weight, std::size_t rows);

  // output = epilogue(features * weight), and its backward pass.
  void multiply(const Epilogue& epilogue, DeviceMatrix output) const;
  void set_gradient(ConstMatrix gradient) const;

  // The same as a term of messages.
  Messages in(Messages messages) const;
  void set_gradient(const MessageGradient& gradient, DevicePtr<float> bias_gradient) const;

 private:
  LinearTerm dense_term() const;

  const Pass& pass_;
  const EdgeInputs& inputs_;
  FeatureRows features_;
  Weight dense_;
  Weight sparse_;
};

}  // namespace gnntrain
