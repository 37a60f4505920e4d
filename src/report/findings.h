// What else a user should know of a run's speed, beside its bottleneck.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "experiment/runtime_config.h"
#include "train/outcome.h"

namespace gnntrain {

struct Finding {
  std::string kind;
  std::string text;
};

std::vector<Finding> find_all(const Outcome& outcome, const RuntimeConfig& runtime, double load_seconds);

// Whether the producers of a CPU run could feed a GPU.
struct GpuOutlook {
  double steps_per_second_per_core = 0;
  std::size_t cores_for_10x = 0;  // With one for the trainer.
  std::size_t cores_for_50x = 0;
  std::string text;
};

// None on a GPU, where the disk is the bottleneck, or where no batches were made in the steady state.
std::optional<GpuOutlook> gpu_outlook(const Outcome& outcome);

}  // namespace gnntrain
