// The ops that have kernels of their own. None uses an atomic, and every sum has an order that the operands
// alone fix, so a result has the same bits each time.
#pragma once

#include "compute/attention_ops.h"
#include "compute/edge_ops.h"
#include "compute/message_ops.h"
#include "compute/ops.h"
#include "compute/row_ops.h"
#include "queue.h"

namespace gnntrain::cuda {

// Fails if the module has no code that this GPU can run.
void run_nothing(Queue& queue);

void run(const Elementwise& op, Queue& queue);

void run(const EpilogueBackward& op, Queue& queue);
void run(const Aggregate& op, Queue& queue);
void run(const AggregateAndJoin& op, Queue& queue);
void run(const GatherRows& op, Queue& queue);
void run(const ReduceRows& op, Queue& queue);
void run(const DrawAndReduce& op, Queue& queue);
void run(const ListEdges& op, Queue& queue);
void run(const DrawHop& op, Queue& queue);
void run(const DropEntries& op, Queue& queue);
void run(const Reorder& op, Queue& queue);
void run(const EdgeSoftmax& op, Queue& queue);
void run(const EdgeSoftmaxBackward& op, Queue& queue);
void run(const SumEntries& op, Queue& queue);
void run(const HeadAggregate& op, Queue& queue);
void run(const EdgeDots& op, Queue& queue);
void run(const PairScores& op, Queue& queue);
void run(const PairScoresBackward& op, Queue& queue);
void run(const SumMessages& op, Queue& queue);
void run(const ScoreMessages& op, Queue& queue);
void run(const SumMessageGradients& op, Queue& queue);
void run(const MessageWeightGradient& op, Queue& queue);
void run(const ApplyNorm& op, Queue& queue);
void run(const ApplyNormBackward& op, Queue& queue);
void run(const AggregateMax& op, Queue& queue);
void run(const AggregateMaxBackward& op, Queue& queue);
void run(const ScaleRows& op, Queue& queue);
void run(const Dot& op, Queue& queue);
void run(const JoinColumns& op, Queue& queue);
void run(const CopyBlock& op, Queue& queue);
void run(const SoftmaxLoss& op, Queue& queue);
void run(const PointwiseLoss& op, Queue& queue);
void run(const ClipGradients& op, Queue& queue);
void run(const OptimizerStep& op, Queue& queue);

// These three go around matrix products. The first two are Elementwise and EpilogueBackward for matrices of
// either type.
void finish_matrix(ConstMixed input, const Epilogue& epilogue, MixedMatrix output, Queue& queue);
// If the output has no rows, only the bias's gradient is written.
void gate_gradient(const GatedGradient& gradient, MixedMatrix output, DevicePtr<float> bias_gradient,
                   Queue& queue);
// The same for an op that has edges, in the pass that sums along them.
void gate_edge_gradient(const LinearBackward& op, MixedMatrix output, Queue& queue);

// The column sums of what the blocks of a kernel have left in `parts`.
void add_bias_parts(ConstMatrix parts, DevicePtr<float> bias_gradient, Queue& queue);

}  // namespace gnntrain::cuda
