#include "base/limits.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& controllers, const std::string& controller) {
  return ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
}

// This process's group in the v2 hierarchy, or in the v1 hierarchy that has the controller.
std::optional<fs::path> own_group(const std::string& controller, const fs::path& root, bool v2) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group)) {
    if (v2 ? controllers.empty() : lists(controllers, controller)) return group;
  }
  return std::nullopt;
}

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

std::size_t granted_by(const char* variable) {
  const char* granted = std::getenv(variable);
  const std::size_t count = granted == nullptr ? 0 : std::strtoul(granted, nullptr, 10);
  return count > 0 ? count : SIZE_MAX;
}

}  // namespace

std::vector<fs::path> cgroup_folders(const std::string& controller, const fs::path& root) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - ");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string mounted_group;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> mounted_group >> mount_point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;
    const bool v2 = type == "cgroup2";
    if (!v2 && !(type == "cgroup" && lists(options, controller))) continue;
    const std::optional<fs::path> group = own_group(controller, root, v2);
    if (!group) continue;
    folders.push_back(root / fs::path(mount_point).relative_path());
    for (const fs::path& name : group->lexically_relative(mounted_group)) {
      if (name == "." || name == "..") break;
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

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

std::size_t granted_cpus() { return std::min(granted_by("SLURM_CPUS_PER_TASK"), granted_host_cpus()); }

std::size_t granted_host_cpus() { return granted_by("SLURM_CPUS_ON_NODE"); }

std::size_t available_cpus(const fs::path& root) {
  const std::size_t cpus = std::min(affinity_cpus(), granted_cpus());
  const std::optional<double> quota = cgroup_cpu_quota(root);
  return quota ? std::clamp<std::size_t>(static_cast<std::size_t>(*quota), 1, cpus) : cpus;
}

// No limit is written as "max" in v2, which fails to parse, and as nearly 2^63 in v1.
std::optional<std::size_t> cgroup_memory_limit(const std::filesystem::path& root) {
  constexpr std::size_t kUnlimited = std::size_t{1} << 62;
  std::size_t tightest = kUnlimited;
  for (const std::filesystem::path& folder : cgroup_folders("memory", root)) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (std::size_t limit = 0; std::ifstream(folder / name) >> limit) tightest = std::min(tightest, limit);
    }
  }
  return tightest < kUnlimited ? std::optional(tightest) : std::nullopt;
}

std::optional<std::size_t> machine_memory(const std::filesystem::path& root) {
  std::optional<std::size_t> bytes;
  std::ifstream file(root / "proc/meminfo");
  std::string key;
  for (std::size_t kilobytes = 0; file >> key >> kilobytes;) {
    if (key == "MemTotal:" || key == "SwapTotal:") bytes = bytes.value_or(0) + kilobytes * 1024;
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return bytes;
}

}  // namespace gnntrain
