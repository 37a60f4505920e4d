// The ops of compute/attention_ops.h, threaded. `scratch` keeps its high-water mark between calls.
#pragma once

#include "base/array.h"
#include "compute/attention_ops.h"

namespace gnntrain::cpu {

// In edge_softmax.cpp.
void run(const EdgeSoftmax& op, Array<float>& scratch, Array<float>& row_scratch);
void run(const EdgeSoftmaxBackward& op, Array<float>& scratch, Array<float>& row_scratch);
void run(const SumEntries& op, Array<float>& scratch);

// In head_rows.cpp.
void run(const HeadAggregate& op, Array<float>& scratch);
void run(const EdgeDots& op);
void run(const PairScores& op);
void run(const PairScoresBackward& op, Array<float>& scratch);

}  // namespace gnntrain::cpu
