// The ops that have kernels of their own. None uses an atomic, and every sum has an order that the operands
// alone fix, so a result has the same bits each time.
#pragma once

#include "compute/ops.h"
#include "queue.h"

namespace gnntrain::cuda {

// Fails if the module has no code that this GPU can run.
void run_nothing(Queue& queue);

void run(const Elementwise& op, Queue& queue);
// If the output has no rows, only the bias's gradient is written.
void run(const EpilogueBackward& op, Queue& queue);
void run(const Aggregate& op, Queue& queue);
void run(const GatherRows& op, Queue& queue);
void run(const ReduceRows& op, Queue& queue);
void run(const DrawAndReduce& op, Queue& queue);
void run(const DropEntries& op, Queue& queue);
void run(const Reorder& op, Queue& queue);
void run(const SoftmaxLoss& op, Queue& queue);
void run(const PointwiseLoss& op, Queue& queue);
void run(const ClipGradients& op, Queue& queue);
void run(const OptimizerStep& op, Queue& queue);

}  // namespace gnntrain::cuda
