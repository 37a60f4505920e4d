// Holds a run to the memory that it may use.
#pragma once

#include <filesystem>
#include <memory>

#include "experiment/memory_plan.h"
#include "io/spill.h"

namespace gnntrain {

// runtime.memory_limit, or without one the machine's memory, unless the cgroup's limit is tighter. /proc and
// /sys are looked for under `root`.
MemoryLimit memory_limit(const RuntimeConfig& runtime, const Ranks& ranks,
                         const std::filesystem::path& root = "/");

// These throw a ResourceError that names the largest parts, if the plan is above the limit.
void check_fits(const MemoryPlan& plan, const MemoryLimit& limit);
void check_refit_fits(const MemoryPlan& plan, MemoryLimit limit);

// The same for a resolved experiment, with no more work than it takes to be sure. Where the mapped data is
// larger than the limit, its pages are read one at a time from then on.
void check_memory(const Experiment& experiment, const Task& task);

// Collective. False if a refit surely fits: its plan is at most that of the held-out `task`, grown as the
// training examples grow.
bool refit_may_not_fit(const Experiment& experiment, const Task& task);

// Collective. Loads the data as a refit of the resolved experiment will, so free the held-out task first.
MemoryPlan plan_refit(const Experiment& experiment, const Ranks& ranks, const Backend& backend);

// While the result lives, loading is held to the limit, and what does not fit goes to scratch files in the
// cache's folder.
std::unique_ptr<SpillScope> spill_large_tables(const DataConfig& data, const RuntimeConfig& runtime,
                                               const Ranks& ranks);

}  // namespace gnntrain
