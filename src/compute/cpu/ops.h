// The CPU's versions of the ops, threaded. `scratch` keeps its high-water mark between calls.
#pragma once

#include "base/array.h"
#include "compute/attention_ops.h"
#include "compute/cpu/cpu_backend.h"
#include "compute/edge_ops.h"
#include "compute/message_ops.h"
#include "compute/ops.h"
#include "compute/row_ops.h"

namespace gnntrain::cpu {

// In linear.cpp.
void run(const Linear& op, std::optional<Bf16Unit> unit, Array<float>& scratch);
void run(const LinearBackward& op, std::optional<Bf16Unit> unit, Array<float>& scratch,
         Array<float>& matrix_scratch);

// In loss.cpp.
void run(const SoftmaxLoss& op, Array<LossTotals>& scratch);
void run(const PointwiseLoss& op, Array<LossTotals>& scratch);

// In optimizer.cpp.
void run(const ClipGradients& op, Array<double>& scratch);
void run(const OptimizerStep& op);

// In feature_rows.cpp.
void run(const GatherRows& op);
void run(const ReduceRows& op, Array<float>& scratch);
void run(const DrawAndReduce& op);

// In norm.cpp.
void run(const ApplyNorm& op, Array<float>& scratch);
void run(const ApplyNormBackward& op, Array<float>& scratch);

// In aggregate_max.cpp.
void run(const AggregateMax& op, Array<float>& scratch);
void run(const AggregateMaxBackward& op, Array<float>& scratch);

// In rows.cpp.
void run(const ScaleRows& op);
void run(const Dot& op, Array<float>& scratch);
void run(const JoinColumns& op);
void run(const CopyBlock& op);

// In edge_softmax.cpp.
void run(const EdgeSoftmax& op, Array<float>& scratch, Array<float>& row_scratch);
void run(const EdgeSoftmaxBackward& op, Array<float>& scratch, Array<float>& row_scratch);
void run(const SumEntries& op, Array<float>& scratch);

// In head_rows.cpp.
void run(const HeadAggregate& op, Array<float>& scratch);
void run(const EdgeDots& op);
void run(const PairScores& op);
void run(const PairScoresBackward& op, Array<float>& scratch);

// In messages.cpp.
void run(const SumMessages& op, Array<float>& scratch);
void run(const ScoreMessages& op);
void run(const SumMessageGradients& op, Array<float>& scratch);
void run(const MessageWeightGradient& op, Array<float>& scratch);

}  // namespace gnntrain::cpu
