#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "compute/backend.h"
#include "dist/ranks.h"

namespace gnntrain {

// Sums gradients over the ranks: by NCCL where each has a GPU of its own, and otherwise by MPI in the host's
// memory. All of it is collective.
class GradientSum {
 public:
  GradientSum(Backend& backend, const Ranks& ranks);

  void add_up(DevicePtr<float> values, std::size_t count);
  // Every rank's rows, end to end, and where this one's start.
  std::pair<std::vector<std::uint32_t>, std::size_t> gather_rows(std::span<const std::uint32_t> own);

  // For which the host has waited, in all.
  double seconds() const { return seconds_; }
  std::uint64_t bytes() const { return bytes_; }

 private:
  void connect();

  Backend* backend_;
  const Ranks* ranks_;
  bool is_connected_ = false;
  bool is_on_gpu_ = false;
  bool sums_itself_ = false;  // The back end does.
  std::vector<float> on_host_;
  double seconds_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace gnntrain
