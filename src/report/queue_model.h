// The pipeline as a closed queueing network. A step takes as long as the tightest of its bounds allows: the
// cores, the producers, the trainer, the GPU, the link, and the slots that batches go round in (Lazowska et
// al., "Quantitative System Performance", 1984, chapter 5).
#pragma once

#include <cstddef>

#include "experiment/runtime_config.h"
#include "train/outcome.h"

namespace gnntrain {

// CPU seconds, of which `serial` no further thread can shorten (Brent, JACM 1974).
struct Work {
  double cpu = 0;
  double serial = 0;

  double seconds_on(double cores) const { return serial + (cpu - serial) / cores; }
  Work operator+(const Work& other) const { return {cpu + other.cpu, serial + other.serial}; }
  Work operator*(double factor) const { return {cpu * factor, serial * factor}; }
};

// For one step.
struct StepCosts {
  Work sample;
  Work gather;
  Work compute;          // With a GPU, issuing its ops.
  double draw_wait = 0;  // A producer sleeps while the GPU draws its batch.
  double other = 0;
  double gpu = 0;
  double copy = 0;
  bool on_gpu = false;
  bool gpu_draws = false;  // The driver then takes a producer's launches and the trainer's in turn.
  double batch_bytes = 0;
};

// Of the steady state, if the run reached it.
StepCosts measured_costs(const Outcome& outcome);

// As if no thread ever took a CPU from another.
double step_seconds(const StepCosts& costs, const RuntimeConfig& runtime, std::size_t cpus);

}  // namespace gnntrain
