// Holds a run to the memory that it may use.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "experiment/memory_plan.h"
#include "io/spill.h"

namespace gnntrain {

struct MemoryLimit {
  std::size_t bytes = SIZE_MAX;
  std::string name;  // Such as "runtime.memory_limit".
  std::string remedy;
};

// runtime.memory_limit, or without one the machine's memory, unless the cgroup's limit is tighter. /proc and
// /sys are looked for under `root`.
MemoryLimit memory_limit(const RuntimeConfig& runtime, const Ranks& ranks,
                         const std::filesystem::path& root = "/");

// Throws a ResourceError that names the largest parts, if the plan is above the limit.
void check_fits(const MemoryPlan& plan, const MemoryLimit& limit);

// The same for a resolved experiment, with no more work than it takes to be sure.
void check_memory(const Experiment& experiment, const Task& task);

// While the result lives, an import puts a feature table that would take much of the limit in a file in the
// cache.
std::unique_ptr<SpillScope> spill_large_tables(const DataConfig& data, const RuntimeConfig& runtime,
                                               const Ranks& ranks);

}  // namespace gnntrain
