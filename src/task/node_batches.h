// The training batches of a task on nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/stage_clock.h"
#include "dataset/dataset.h"
#include "sample/feature_gatherer.h"
#include "sample/neighbor_sampler.h"
#include "task/schedule.h"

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

}  // namespace gnntrain
