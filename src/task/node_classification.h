// Node classification: its training batches, its loss and its scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/stage_clock.h"
#include "compute/device_array.h"
#include "dataset/dataset.h"
#include "nn/network.h"
#include "sample/feature_gatherer.h"
#include "sample/neighbor_sampler.h"
#include "task/schedule.h"
#include "task/scores.h"
#include "task/task_config.h"

namespace gnntrain {

struct ProducerClocks {
  StageClock sample{"sample"};
  StageClock gather{"gather"};
};

// One producer's tools. The references must outlive it.
class NodeBatchMaker {
 public:
  NodeBatchMaker(const Dataset& dataset, const Schedule& schedule, const Sampling& sampling,
                 const FeatureGatherer& gatherer);

  void make(std::uint64_t step, Batch& batch, ProducerClocks& clocks);

 private:
  const Dataset* dataset_;
  const Schedule* schedule_;
  const FeatureGatherer* gatherer_;
  BatchPlan plan_;
  NeighborSampler sampler_;
  std::vector<NodeId> targets_;
  Array<float> scratch_;
};

// The training loss, added up on the device.
class TrainingLoss {
 public:
  // Plain cross-entropy.
  explicit TrainingLoss(Backend& backend);
  TrainingLoss(Backend& backend, const Dataset& dataset, const TaskConfig& task);

  // Also sets `output.gradient`. `step` counts from 1.
  void add(const Network::Output& output, const Batch& batch, std::uint64_t step);

  // Since the last `clear`. Waits for the device.
  LossTotals totals() const { return totals_.download().front(); }
  // As they were a moment ago, perhaps before the last `clear`. Never waits.
  std::optional<LossTotals> recent_totals() const;
  void restore(const LossTotals& totals) { totals_.write(0, std::span(&totals, 1)); }
  void clear() { totals_.reset_to_zeros(1); }

 private:
  Backend* backend_;
  DeviceArray<float> weights_;
  DeviceArray<LossTotals> totals_;
};

// Scores a model's outputs for a fixed list of labelled nodes.
class Scorer {
 public:
  Scorer(Backend& backend, const Dataset& dataset, std::span<const NodeId> nodes, const TaskConfig& task);

  // `logits` are those of the nodes from `first` on.
  void add(std::size_t first, ConstMatrix logits);

  // Once every node has been added. The scorer can then be used again.
  Scores finish();

 private:
  Backend* backend_;
  Problem problem_;
  std::size_t classes_;
  std::size_t positive_class_;
  std::vector<std::int32_t> host_labels_;
  DeviceArray<std::int32_t> labels_;
  DeviceArray<std::int32_t> predictions_;
  DeviceArray<float> outputs_;  // Where a metric needs more than the predicted class.
  DeviceArray<LossTotals> totals_;
};

}  // namespace gnntrain
