// The CPUs and the memory that this process may use. Where a function takes a `root`, it looks for /proc and
// /sys under that.
#pragma once

#include <bitset>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace gnntrain {

// The folders of this process's control groups, v1 and v2, for a controller such as "cpu", and of their
// visible ancestors.
std::vector<std::filesystem::path> cgroup_folders(const std::string& controller,
                                                  const std::filesystem::path& root);

using CpuMask = std::bitset<8192>;

// The CPUs in the calling thread's affinity mask.
std::size_t affinity_cpus();
CpuMask affinity_mask();

// The tightest CPU quota, in CPUs, on this process's cgroup (v1 or v2) or any above it.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root = "/");

// How long the quotas of those cgroups have held their processes back, in all. None if there is no quota.
std::optional<double> cgroup_throttled_seconds(const std::filesystem::path& root = "/");

// What Slurm gave this task, and all tasks on this host together, which not every cluster enforces. SIZE_MAX
// outside Slurm.
std::size_t granted_cpus();
std::size_t granted_host_cpus();

// The least of the mask, the grant and the quota, at least 1. A quota is rounded down: a thread more would be
// throttled, and would hold up the others at the end of every parallel region.
std::size_t available_cpus(const std::filesystem::path& root = "/");

// The tightest limit of memory on this process's cgroup (v1 or v2) or any above it. That at which it is
// throttled counts too.
std::optional<std::size_t> cgroup_memory_limit(const std::filesystem::path& root = "/");

// The machine's memory and swap space together.
std::optional<std::size_t> machine_memory(const std::filesystem::path& root = "/");

}  // namespace gnntrain
