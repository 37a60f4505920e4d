#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "task/assessment.h"
#include "task/task.h"
#include "train/outcome.h"

namespace gnntrain {

// All that is reported of a finished run.
struct RunSummary {
  std::string device;
  std::uint64_t seed = 0;
  DataCounts data;

  Outcome outcome;
  Assessment assessment;
  bool evaluation_is_exact = true;
  double load_seconds = 0;
  double total_seconds = 0;
  std::size_t peak_memory_bytes = 0;
  std::optional<GpuInfo> gpu;
  Metric picked_by;

  double train_seconds() const { return outcome.setup_seconds + outcome.usage.wall; }
  std::size_t peak_memory_mb() const { return divide_up(peak_memory_bytes, std::size_t{1} << 20); }
};

}  // namespace gnntrain
