// Short trainings that take every way by which features reach a GPU, and every task.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "experiment/experiment.h"

namespace gnntrain {

struct TrainingCase {
  std::string name;
  Experiment experiment;
  Dataset dataset;  // Of labelled nodes. Empty if the experiment names its files.
};

// Each placement and each layer, for classes of nodes.
std::vector<TrainingCase> training_cases();

// Each task, and sharded data on one rank. Their files are written to `folder`, and are read as they train.
std::vector<TrainingCase> task_cases(const std::filesystem::path& folder);

// The standard workload, where copies overlap long kernels. Too slow to emulate.
TrainingCase large_training_case();

// The mean loss of a few steps, that of a few more, and then the validation loss.
std::vector<double> training_losses(Backend& backend, const TrainingCase& training);

// Compares those losses with the CPU's in float32. Returns what was wrong, or nothing.
std::string find_fault(Backend& backend, const TrainingCase& training, Precision precision);

}  // namespace gnntrain
