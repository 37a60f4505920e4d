// The training batches of a run, in order, prepared ahead by producers.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "pipeline/pipeline.h"
#include "task/batch_maker.h"
#include "train/outcome.h"

namespace gnntrain {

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
  // Sets the parts that the producers and the queue know.
  void read_clocks(Usage& usage) const;
  std::size_t producers() const { return makers_.size(); }
  QueueStats queue() const { return pipeline_.stats(); }
  BatchShape mean_shape() const;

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
  std::vector<std::uint64_t> nodes_;  // Sums over the steps, by level.
  std::vector<std::uint64_t> edges_;
  std::uint64_t cache_reads_ = 0;
  std::uint64_t cache_misses_ = 0;
  bool reduced_on_device_ = false;
  bool drawn_on_device_ = false;
  Pipeline pipeline_;  // Last, so that its producers stop before anything they use is gone.
};

}  // namespace gnntrain
