// The training batches of a task on nodes.
#pragma once

#include <cstdint>
#include <vector>

#include "dataset/dataset.h"
#include "task/batch_maker.h"
#include "task/schedule.h"

namespace gnntrain {

class NodeBatchMaker final : public BatchMaker {
 public:
  NodeBatchMaker(const Dataset& dataset, const Schedule& schedule, const Sampling& sampling,
                 const FeatureGatherer& gatherer)
      : BatchMaker(sampling, gatherer), dataset_(&dataset), schedule_(&schedule) {}

  const Neighborhood& sample(std::uint64_t step) override;

 private:
  std::span<const NodeId> choose_targets(std::uint64_t step);
  bool sample_on_device(std::uint64_t step, Batch& batch) override;
  void add_examples(Batch& batch) override;

  const Dataset* dataset_;
  const Schedule* schedule_;
  std::vector<NodeId> targets_;
};

}  // namespace gnntrain
