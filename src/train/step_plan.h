// What a step of an experiment consists of, found without training.
#pragma once

#include <vector>

#include "experiment/experiment.h"

namespace gnntrain {

struct StepPlan {
  std::vector<OpLabel> ops;  // Numbered as a Learner's clock numbers them.
  BatchShape batch;          // Of a few trial batches, without `reduced_on_device`.
};

// `experiment` has been resolved.
std::vector<OpLabel> step_ops(const Experiment& experiment, const Task& task);
StepPlan plan_step(const Experiment& experiment, const Task& task);

}  // namespace gnntrain
