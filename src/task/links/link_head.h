#pragma once

#include <cstdint>

#include "nn/model_config.h"
#include "nn/model_shape.h"
#include "nn/op_list.h"

namespace gnntrain {
// The pairs of nodes that are scored, as rows of level 0. Each link has a source, and then its own target
// followed by its negatives.
struct PairInputs {
  Slice<std::uint32_t> sources;
  SparseSlices targets;  // A row for each link, without weights.
  // For the backward pass: the links of each source's row, and the entries of `targets` of each target's.
  SparseSlices by_source;
  TransposedBags by_target;
  Slice<float> penalties;  // To add to the scores. Empty unless some link has no negatives.
};

// The statistics of a model with `overlap`. No step of training reads or changes them.
struct OverlapWeights {
  explicit OverlapWeights(Parameters& parameters);

  Weight of_counts;
  Weight vector_share;
};

// The vectors' score for each of the batch's pairs, in one column.
ValueId add_link_head(OpList& list, const ModelConfig& config, const ModelShape& shape);

}  // namespace gnntrain
