// The producers of batches, and the queue that they fill.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/stage_clock.h"
#include "dist/ranks.h"
#include "gather/feature_gatherer.h"
#include "pipeline/pipeline.h"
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
  Share take_share(std::size_t examples, const Ranks& ranks) {
    const Share own = ranks.share(examples);
    set_examples(own.count, examples - own.count);
    return own;
  }
  void set_examples(std::size_t own, std::size_t others) {
    examples_ = own;
    other_examples_ = others;
  }

 private:
  // Comes before `sample`, and is timed apart.
  virtual void read(std::uint64_t /*step*/) {}
  // What the head and the loss need of the examples that were sampled last.
  virtual void add_examples(Batch& /*batch*/) {}

  NeighborSampler sampler_;
  const FeatureGatherer* gatherer_;
  Array<float> scratch_;
  std::size_t examples_ = 0;
  std::size_t other_examples_ = 0;
};

using NewBatchMaker = std::function<std::unique_ptr<BatchMaker>(const Sampling&, const FeatureGatherer&)>;

// Means over the steps, the targets first.
struct BatchShape {
  std::vector<std::optional<double>> nodes;  // The last are not listed under pushdown.
  std::vector<double> edges;
  // The same by [level][type] and [level][relation]. A head's rows are one more type, at level 0.
  std::vector<std::vector<double>> nodes_by_type;
  std::vector<std::vector<double>> edges_by_relation;
  bool reduced_on_device = false;
  bool drawn_on_device = false;  // Every hop.

  // These add to sums over some batches, which `divided_by` turns into means.
  void add_nodes(std::size_t level, std::size_t type, std::size_t count);
  void add_edges(std::size_t level, std::size_t relation, std::size_t count);
  BatchShape divided_by(std::uint64_t batches) const;
};

// Batches in order, prepared ahead by producers.

class BatchFeed {
 public:
  // `new_maker` is called for each producer when it is first needed. If `repeats`, every step has the same
  // batch, which is made once.
  BatchFeed(Backend& backend, std::uint64_t steps, bool repeats, PipelineLimits limits,
            std::function<std::unique_ptr<BatchMaker>()> new_maker, std::uint64_t first_step = 0);

  // The batch has been sent, and lasts until the next call.
  const Batch& next();
  // Once its ops have been issued: waits until it has left the host. Otherwise `next` does.
  void finish();

  // Drops the next batch unsent, to time the producers alone.
  void skip() { pipeline_.take(); }

  // Leaves the threads to other work until the next batch is asked for.
  void pause() { pipeline_.pause(); }

  // That of the makers' stream of rows, if they have one.
  void set_read_clock(const StageClock& clock) { read_clock_ = &clock; }
  const StageClock* read_clock() const { return read_clock_; }
  const ProducerClocks& clocks() const { return clocks_; }
  const StageClock& transfer_clock() const { return transfer_; }
  // Of feature rows, where a GPU has a cache of them.
  std::uint64_t cache_reads() const { return cache_reads_; }
  std::uint64_t cache_misses() const { return cache_misses_; }
  std::size_t producers() const { return makers_.size(); }
  QueueStats queue() const { return pipeline_.stats(); }
  BatchShape mean_shape() const { return sums_.divided_by(steps_); }

 private:
  std::size_t produce(const Job& job);
  void count(const Batch& batch);

  std::uint64_t first_step_;
  bool repeats_;
  bool on_gpu_;
  std::function<std::unique_ptr<BatchMaker>()> new_maker_;
  std::vector<std::unique_ptr<BatchMaker>> makers_;
  std::vector<Batch> batches_;
  ProducerClocks clocks_;
  const StageClock* read_clock_ = nullptr;
  StageClock transfer_{"transfer"};
  std::atomic<std::size_t> latest_bytes_ = 0;
  Batch* current_ = nullptr;
  std::uint64_t steps_ = 0;
  BatchShape sums_;  // Over the steps.
  std::uint64_t cache_reads_ = 0;
  std::uint64_t cache_misses_ = 0;

  Pipeline pipeline_;  // Last, so that its producers stop before anything they use is gone.
};

}  // namespace gnntrain
