// How many CPUs this process may really use.
#pragma once

#include <bitset>
#include <cstddef>
#include <filesystem>
#include <optional>

namespace gnntrain {

using CpuMask = std::bitset<8192>;

// The CPUs in the calling thread's affinity mask.
std::size_t affinity_cpus();
CpuMask affinity_mask();

// The tightest CPU quota, in CPUs, on this process's cgroup (v1 or v2) or any above it. /proc and
// /sys are looked for under `root`.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root = "/");

// How long the quotas of those cgroups have held their processes back, in all. None if there is no quota.
std::optional<double> cgroup_throttled_seconds(const std::filesystem::path& root = "/");

// What Slurm gave this task, which not every cluster enforces. SIZE_MAX outside Slurm.
std::size_t granted_cpus();

// The least of the mask, the grant and the quota, at least 1. A quota is rounded down: a thread more would be
// throttled, and would hold up the others at the end of every parallel region.
std::size_t available_cpus(const std::filesystem::path& root = "/");

}  // namespace gnntrain
