// The pipeline's own dispatcher on a made-up machine, with made-up stage costs and a fake clock.
#pragma once

#include "experiment/runtime_config.h"
#include "train/outcome.h"

namespace gnntrain::testing {

// In milliseconds, for one step.
struct Machine {
  std::size_t cpus = 8;
  double sample = 0;  // On one core, as is gather.
  double gather = 0;
  double compute = 0;  // CPU time, nine tenths of which any threads can share. With a GPU, issuing.
  double kernels = 0;  // There is a GPU if this is not 0.
  double copy = 0;
  std::size_t batch_bytes = 1000;
  std::size_t launches = 0;  // If there are any, the GPU tells its kernels' time from the gaps.
};

Outcome simulate(const Machine& machine, const RuntimeConfig& runtime);

}  // namespace gnntrain::testing
