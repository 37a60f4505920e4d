// A model bound to its data: it takes training steps and scores nodes. It has no loop of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "nn/optimizer.h"
#include "task/scorer.h"
#include "task/training_loss.h"
#include "train/batch_feed.h"
#include "train/experiment.h"
#include "train/inference.h"

namespace gnntrain {

// Scores one fixed list of nodes, as often as it is asked.
class Evaluator {
 public:
  Evaluator(std::unique_ptr<Inference> inference, Scorer scorer)
      : inference_(std::move(inference)), scorer_(std::move(scorer)) {}

  Scores run();

 private:
  std::unique_ptr<Inference> inference_;
  Scorer scorer_;
};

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
  std::unique_ptr<BatchFeed> make_feed(std::uint64_t steps, std::uint64_t done = 0) const;
  // Exact or sampled, as eval.fanout says. Exact inference keeps up to `cache_bytes` of its batches.
  std::unique_ptr<Inference> make_inference(std::span<const NodeId> nodes, ModelOutput output,
                                            std::size_t cache_bytes = 0);
  Evaluator make_evaluator(std::span<const NodeId> nodes, std::size_t cache_bytes);

  // `step` counts from 1.
  void train_on(const Batch& batch, std::uint64_t step);

  std::vector<OpUsage> op_usage();

  // Gives back the memory that steps need.
  void stop_training() { training_.release(); }

 private:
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
  Optimizer optimizer_;
  TrainingLoss loss_;
  std::unique_ptr<OpClock> op_clock_;
  std::uint64_t steps_taken_ = 0;
};

}  // namespace gnntrain
