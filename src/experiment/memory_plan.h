// The host memory that a run will hold, from its op lists and a trial batch. It errs on the low side.
#pragma once

#include <cstddef>
#include <vector>

#include "experiment/experiment.h"

namespace gnntrain {

// The most that a CPU keeps of the batches of validation, from one epoch to the next.
inline constexpr std::size_t kKeptValidationBytes = std::size_t{64} << 20;

struct MemoryPlan {
  std::vector<MemoryPart> parts;
  std::size_t mapped_bytes = 0;  // Of the data. They are in no part.

  std::size_t total() const;
};

// Finding the nodes that exact evaluation reaches takes a pass over the edges. `bounded` assumes that it
// reaches all.
enum class Reach { counted, bounded };

// `experiment` has been resolved, and its thread budget is in force.
MemoryPlan plan_memory(const Experiment& experiment, const Task& task, Reach reach);

}  // namespace gnntrain
