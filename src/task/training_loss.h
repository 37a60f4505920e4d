#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "compute/device_array.h"
#include "nn/network.h"
#include "task/problem.h"

namespace gnntrain {

// None where each node has one class.
std::optional<PointwiseError> pointwise_error(Problem problem);

// Collective.
LossTotals add_over_ranks(const LossTotals& own);

// The training loss, added up on the device.
class TrainingLoss {
 public:
  // Plain cross-entropy over classes.
  explicit TrainingLoss(Backend& backend);
  TrainingLoss(Backend& backend, const Dataset& dataset, const TaskConfig& task);

  // Also sets `output.gradient`. `step` counts from 1.
  void add(const Network::Output& output, const Batch& batch, std::uint64_t step);

  // Since the last `clear`. Collective, and waits for the device.
  LossTotals totals() const { return add_over_ranks(totals_.download().front()); }
  // This rank's, as they were a moment ago, perhaps before the last `clear`. Never waits.
  std::optional<LossTotals> recent_totals() const;
  void restore(const LossTotals& totals);
  void clear() { totals_.reset_to_zeros(1); }

 private:
  Backend* backend_;
  std::optional<PointwiseError> error_;
  DeviceArray<float> weights_;
  DeviceArray<LossTotals> totals_;
};

}  // namespace gnntrain
