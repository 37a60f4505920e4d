// Short trainings that take every way by which features reach a GPU.
#pragma once

#include <string>
#include <vector>

#include "experiment/experiment.h"

namespace gnntrain {

struct TrainingCase {
  std::string name;
  Experiment experiment;
  Dataset dataset;
};

std::vector<TrainingCase> training_cases();

// The standard workload, where copies overlap long kernels. Too slow to emulate.
TrainingCase large_training_case();

// The mean loss of a few steps, that of a few more, and then the validation loss.
std::vector<double> training_losses(Backend& backend, const TrainingCase& training);

// Compares those losses with the CPU's in float32. Returns what was wrong, or nothing.
std::string find_fault(Backend& backend, const TrainingCase& training, Precision precision);

}  // namespace gnntrain
