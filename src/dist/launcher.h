#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/limits.h"

namespace gnntrain {

// What the environment says of the launcher that started this process.
struct Launch {
  std::size_t tasks = 1;
  std::string variable;     // That gives `tasks`. Empty without a launcher, or under GNNTRAIN_RANKS=off.
  bool has_server = false;  // Through which MPI finds the other tasks.
};

Launch read_launch();

std::string host_name();

// Those of one rank.
struct CpuPlace {
  std::size_t host = 0;
  CpuMask mask;
};

// A CPU in the masks of several ranks of a host counts for each in part. `quota` is that of a cgroup that
// they share. They also share what Slurm has granted on their host. At least 1.
std::size_t share_of_cpus(std::span<const CpuPlace> places, std::size_t rank, std::optional<double> quota);

}  // namespace gnntrain
