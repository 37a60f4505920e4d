// Holds a run to the memory that it may use.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "io/spill.h"
#include "train/memory_plan.h"

namespace gnntrain {

struct MemoryLimit {
  std::size_t bytes = SIZE_MAX;
  std::string name;  // Such as "runtime.memory_limit".
  std::string remedy;
};

// runtime.memory_limit, or without one the machine's memory, unless the cgroup's limit is tighter. /proc and
// /sys are looked for under `root`.
MemoryLimit memory_limit(const RuntimeConfig& runtime, const std::filesystem::path& root = "/");

// Throws a ResourceError that names the largest parts, if the plan is above the limit.
void check_fits(const MemoryPlan& plan, const MemoryLimit& limit);

// The same for a resolved experiment, with no more work than it takes to be sure.
void check_memory(const Experiment& experiment, const Dataset& dataset);

// While the result lives, an import puts a feature table that would take much of the limit in a file in the
// cache.
std::unique_ptr<SpillScope> spill_large_tables(const Experiment& experiment);

// "312 KB", "48 MB", "12.5 GB"
std::string bytes_text(std::size_t bytes);

}  // namespace gnntrain
