// A linear probe: how much of the labels a ridge regression reads out of the nodes' embeddings.
#pragma once

#include <optional>
#include <span>

#include "base/function_ref.h"
#include "compute/backend.h"
#include "task/problem.h"
#include "task/scores.h"

namespace gnntrain {

// The loss is the probe's mean squared error.
struct Probe {
  double penalty = 0;
  std::optional<Scores> val;
  std::optional<Scores> test;
};

// Fits on the training nodes, with -1 and 1 as the targets of classes and of flags. The validation nodes
// choose the penalty, by task.metric. `task` has been resolved, and the back end's matrix products are
// strict.
Probe run_probe(Backend& backend, const Dataset& dataset, const TaskConfig& task,
                FunctionRef<DenseFeatures(std::span<const NodeId>)> embeddings_of);

}  // namespace gnntrain
