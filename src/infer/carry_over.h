// Moves trained weights to a model of other data, matching what they stand for and not where they lie.
#pragma once

#include "experiment/experiment.h"
#include "io/safetensors.h"
#include "run/saved_run.h"

namespace gnntrain {

enum class CarryFor {
  prediction,  // Every weight must be there. A new node gets the mean of the learned vectors.
  warm_start   // What is new keeps its value in `fresh`.
};

// `fresh` are the weights of the model on the task's data. Features are matched by column and value,
// learned vectors by id, edge types by name and outputs by class. Throws DataError if the two models differ
// in another dimension.
Tensors carry_over(const TrainedModel& trained, Tensors fresh, const ModelConfig& config, const Task& task,
                   CarryFor purpose);

}  // namespace gnntrain
