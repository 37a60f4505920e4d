// A model's outputs over sampled neighbours, a batch at a time, in memory that does not grow with the graph.
// The draws are fixed and keyed by node, so an output depends neither on the other targets nor on when it is
// asked.
#pragma once

#include <span>
#include <vector>

#include "dataset/dataset.h"
#include "nn/network.h"
#include "pipeline/pipeline.h"
#include "sample/feature_gatherer.h"
#include "sample/neighbor_sampler.h"
#include "train/inference.h"

namespace gnntrain {

class SampledInference final : public Inference {
 public:
  // `network` runs a list from inference_ops, whose plan `sampling` has. The references must outlive it.
  SampledInference(Backend& backend, Network& network, const Dataset& dataset, Sampling sampling,
                   std::size_t type, std::span<const NodeId> targets, std::size_t batch_size,
                   PipelineLimits limits);

  void run(FunctionRef<void(std::size_t, ConstMatrix)> consume) override;

 private:
  Backend* backend_;
  Network* network_;
  std::size_t type_;
  Sampling sampling_;
  FeatureGatherer gatherer_;  // Its own, as that of training may count on training's fan-out.
  std::vector<NodeId> targets_;
  std::size_t batch_size_;
  PipelineLimits limits_;
};

}  // namespace gnntrain
