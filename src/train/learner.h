// A model bound to its data, which takes training steps. It has no loop of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "nn/network.h"
#include "nn/optimizer.h"
#include "task/schedule.h"
#include "task/training_loss.h"
#include "train/batch_feed.h"
#include "train/experiment.h"
#include "train/predictor.h"

namespace gnntrain {

// The arguments must outlive it, and it must outlive the feeds that it makes.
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
  Predictor& predictor() { return predictor_; }

  // For `steps` steps, after those `done`.
  std::unique_ptr<BatchFeed> make_feed(std::uint64_t steps, std::uint64_t done = 0);

  // `step` counts from 1.
  void train_on(const Batch& batch, std::uint64_t step);

  std::vector<OpUsage> op_usage();

  // Gives back the memory that steps need.
  void stop_training() { training_.release(); }

 private:
  const Sampling& sampling();

  const Experiment* experiment_;
  const Dataset* dataset_;
  Backend* backend_;
  Schedule schedule_;
  EdgeWeighting weighting_;
  ResidentFeatures resident_;
  FeatureGatherer gatherer_;
  Parameters parameters_;
  Network training_;
  Predictor predictor_;
  Optimizer optimizer_;
  TrainingLoss loss_;
  std::unique_ptr<OpClock> op_clock_;
  std::optional<Sampling> sampling_;
  bool gpu_draws_all_ = false;
  std::uint64_t steps_taken_ = 0;
};

}  // namespace gnntrain
