#pragma once

#include <cstdint>

#include "base/stage_clock.h"
#include "dist/ranks.h"
#include "sample/feature_gatherer.h"
#include "sample/neighbor_sampler.h"

namespace gnntrain {

struct ProducerClocks {
  StageClock sample{"sample"};
  StageClock gather{"gather"};
};

// One producer's tools. A task says what the examples of a step are. The references must outlive it.
class BatchMaker {
 public:
  BatchMaker(const Sampling& sampling, const FeatureGatherer& gatherer)
      : sampler_(sampling), gatherer_(&gatherer) {}
  virtual ~BatchMaker() = default;

  void make(std::uint64_t step, Batch& batch, ProducerClocks& clocks);
  // The first part of that. The result lasts until the next call.
  virtual const Neighborhood& sample(std::uint64_t step) = 0;

 protected:
  NeighborSampler& sampler() { return sampler_; }
  // This rank's part of a step's examples.
  Share take_share(std::size_t examples) {
    const Share own = ranks().share(examples);
    other_examples_ = examples - own.count;
    return own;
  }

  void set_other_examples(std::size_t count) { other_examples_ = count; }

 private:
  // Comes before `sample`, and is timed apart.
  virtual void read(std::uint64_t /*step*/) {}
  // In place of `sample`, where the task and the sampling let the device draw. Says whether they do.
  virtual bool sample_on_device(std::uint64_t /*step*/, Batch& /*batch*/) { return false; }
  // What the loss needs of the examples that were sampled last.
  virtual void add_examples(Batch& batch) = 0;

  NeighborSampler sampler_;
  const FeatureGatherer* gatherer_;
  Array<float> scratch_;
  std::size_t other_examples_ = 0;
};

}  // namespace gnntrain
