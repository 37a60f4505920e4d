// Sums over the GPUs of a job. NCCL is loaded only then, so one GPU needs no such library.
#pragma once

#include <memory>
#include <string>

#include "compute/backend.h"
#include "stream.h"

namespace gnntrain::cuda {

class NcclTeam {
 public:
  virtual ~NcclTeam() = default;
  virtual void add_up(DevicePtr<float> values, std::size_t count) = 0;
};

// Empty if NCCL can be used.
std::string obstacle_to_nccl();

// Collective, on the current device. The stream must outlive the result.
std::unique_ptr<NcclTeam> join_nccl(const Team& team, Stream& stream);

}  // namespace gnntrain::cuda
