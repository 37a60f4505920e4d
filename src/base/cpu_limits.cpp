#include "base/cpu_limits.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string>

#include "base/cgroup.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// No quota is written as "max" in v2, which fails to parse, and as -1 in v1.
std::optional<double> quota_of(const fs::path& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

CpuMask affinity_mask() {
  std::array<cpu_set_t, CpuMask().size() / CPU_SETSIZE> sets{};
  if (sched_getaffinity(0, sizeof(sets), sets.data()) != 0) return 1;
  CpuMask mask;
  for (std::size_t cpu = 0; cpu < mask.size(); ++cpu) mask[cpu] = CPU_ISSET_S(cpu, sizeof(sets), sets.data());
  return mask;
}

std::size_t affinity_cpus() { return affinity_mask().count(); }

std::optional<double> cgroup_cpu_quota(const fs::path& root) {
  std::optional<double> tightest;
  for (const fs::path& folder : cgroup_folders("cpu", root)) {
    const std::optional<double> quota = quota_of(folder);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

std::optional<double> cgroup_throttled_seconds(const fs::path& root) {
  std::optional<double> seconds;
  for (const fs::path& folder : cgroup_folders("cpu", root)) {
    if (!quota_of(folder)) continue;
    std::ifstream file(folder / "cpu.stat");
    std::string key;
    for (double value = 0; file >> key >> value;) {
      if (key == "throttled_usec") seconds = seconds.value_or(0) + value / 1e6;
      if (key == "throttled_time") seconds = seconds.value_or(0) + value / 1e9;
    }
  }
  return seconds;
}

std::size_t granted_cpus() {
  const char* granted = std::getenv("SLURM_CPUS_PER_TASK");
  const std::size_t count = granted == nullptr ? 0 : std::strtoul(granted, nullptr, 10);
  return count > 0 ? count : SIZE_MAX;
}

std::size_t available_cpus(const fs::path& root) {
  const std::size_t cpus = std::min(affinity_cpus(), granted_cpus());
  const std::optional<double> quota = cgroup_cpu_quota(root);
  return quota ? std::clamp<std::size_t>(static_cast<std::size_t>(*quota), 1, cpus) : cpus;
}

}  // namespace gnntrain
