// A model bound to its data: it takes training steps and scores nodes, links or rows. It has no loop of its
// own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <functional>
#include "nn/link_decoder.h"
#include "nn/optimizer.h"
#include "task/link_ranker.h"
#include "task/row_batches.h"
#include "task/schedule.h"
#include "task/training_loss.h"
#include "train/batch_feed.h"
#include "train/experiment.h"
#include "train/inference.h"

namespace gnntrain {

// Scores one side of the split, as often as it is asked.
using Evaluator = std::function<Scores()>;

// The arguments must outlive it, and it must outlive the feeds and evaluators that it makes.
class Learner {
 public:
  // `experiment` has been resolved.
  Learner(const Experiment& experiment, const Dataset& dataset, Backend& backend);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  Backend& backend() { return *backend_; }
  const Schedule& schedule() const { return schedule_; }
  Parameters& parameters() { return parameters_; }
  Optimizer& optimizer() { return optimizer_; }
  TrainingLoss& loss() { return loss_; }

  // For `steps` steps, after those `done`.
  std::unique_ptr<BatchFeed> make_feed(std::uint64_t steps, std::uint64_t done = 0);
  // Exact or sampled, as eval.fanout says. Exact inference keeps up to `cache_bytes` of its batches.
  std::unique_ptr<Inference> make_inference(std::size_t type, std::span<const NodeId> nodes,
                                            ModelOutput output, std::size_t cache_bytes = 0);
  Evaluator make_evaluator(Side side, std::size_t cache_bytes = 0);
  // For link prediction, with the weights as they are now. There can be one at a time.
  std::unique_ptr<LinkRanker> make_ranker();

  // Collective. Calls `consume` with the outputs for this rank's share of the streamed rows of a side, in the
  // order of their files.
  void infer_rows(Side side, FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume);

  // `step` counts from 1.
  void train_on(const Batch& batch, std::uint64_t step);

  std::vector<OpUsage> op_usage();

  // Gives back the memory that steps need.
  void stop_training() { training_.release(); }

 private:
  PipelineLimits pipeline_limits() const;
  const Sampling& sampling();
  DeviceArray<float> vectors_of(std::size_t type);
  Scores score_links_in_time(Side side);

  const Experiment* experiment_;
  const Dataset* dataset_;
  Backend* backend_;
  Schedule schedule_;
  EdgeWeighting weighting_;
  ResidentFeatures resident_;
  FeatureGatherer gatherer_;
  Parameters parameters_;
  Network training_;
  Network inference_;
  Network embedding_;
  std::optional<LinkDecoder> decoder_;
  Optimizer optimizer_;
  TrainingLoss loss_;
  std::unique_ptr<OpClock> op_clock_;
  std::optional<Sampling> sampling_;
  std::uint64_t steps_taken_ = 0;
};

}  // namespace gnntrain
