// How much memory this process may really use. /proc and /sys are looked for under `root`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace gnntrain {

// The tightest limit on this process's cgroup (v1 or v2) or any above it. That at which it is throttled
// counts too.
std::optional<std::size_t> cgroup_memory_limit(const std::filesystem::path& root = "/");

// The machine's memory and swap space together.
std::optional<std::size_t> machine_memory(const std::filesystem::path& root = "/");

}  // namespace gnntrain
