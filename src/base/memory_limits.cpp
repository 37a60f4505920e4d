#include "base/memory_limits.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "base/cgroup.h"

namespace gnntrain {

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
