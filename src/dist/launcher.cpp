#include "dist/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <string_view>

namespace gnntrain {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Launch read_launch() {
  Launch launch;
  if (environment("GNNTRAIN_RANKS") == "off") return launch;
  // mpirun within a Slurm job starts its helpers with srun, so its own count comes first. SLURM_NTASKS is
  // also set where no step runs. A count of 1 settles nothing, since each task of srun may be an mpirun.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view text = environment(name);
    if (std::from_chars(text.data(), text.data() + text.size(), launch.tasks).ec != std::errc()) continue;
    launch.variable = name;
    if (launch.tasks > 1) break;
  }
  launch.has_server = !environment("PMIX_RANK").empty() || !environment("PMI_RANK").empty();
  return launch;
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "an unnamed host";
}

std::size_t share_of_cpus(std::span<const CpuPlace> places, std::size_t rank, std::optional<double> quota) {
  constexpr double kRounding = 1e-9;
  const CpuPlace& own = places[rank];
  const auto neighbors_with = [&](const auto& has) {
    return static_cast<double>(std::ranges::count_if(
        places, [&](const CpuPlace& other) { return other.host == own.host && has(other.mask); }));
  };
  double share = 0;
  for (std::size_t cpu = 0; cpu < own.mask.size(); ++cpu) {
    if (own.mask[cpu]) share += 1 / neighbors_with([&](const CpuMask& mask) { return mask[cpu]; });
  }
  const auto granted = static_cast<double>(granted_host_cpus());
  share = std::min(share, std::min(quota.value_or(granted), granted) /
                              neighbors_with([](const CpuMask&) { return true; }));
  return std::max<std::size_t>(static_cast<std::size_t>(share + kRounding), 1);
}

}  // namespace gnntrain
