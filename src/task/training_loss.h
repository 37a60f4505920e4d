#pragma once

#include <cstdint>
#include <optional>

#include "compute/device_array.h"
#include "nn/network.h"
#include "task/task.h"

namespace gnntrain {

// Collective.
LossTotals add_over_ranks(const LossTotals& own, const Ranks& ranks);

// The training loss, added up on the device.
class TrainingLoss {
 public:
  // Plain cross-entropy over classes.
  explicit TrainingLoss(Backend& backend);
  TrainingLoss(Backend& backend, const Task& task);

  // Also sets `output.gradient`. `step` counts from 1.
  void add(const Network::Output& output, const Batch& batch, std::uint64_t step);

  // Since the last `clear`. Collective, and waits for the device.
  LossTotals totals() const { return add_over_ranks(totals_.download().front(), *ranks_); }
  // This rank's, as they were a moment ago, perhaps before the last `clear`. Never waits.
  std::optional<LossTotals> recent_totals() const;
  void restore(const LossTotals& totals);
  void clear() { totals_.reset_to_zeros(1); }

 private:
  Backend* backend_;
  const Ranks* ranks_ = &kOneRank;
  std::optional<PointwiseError> error_;
  DeviceArray<float> weights_;
  DeviceArray<LossTotals> totals_;
};

}  // namespace gnntrain
