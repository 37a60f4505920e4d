// A model bound to its data, which takes training steps. It has no loop of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "experiment/experiment.h"
#include "gather/batch_feed.h"
#include "infer/scorer.h"
#include "nn/network.h"
#include "nn/optimizer.h"
#include "task/schedule.h"
#include "task/stint.h"
#include "task/training_loss.h"
#include "train/outcome.h"

namespace gnntrain {

// The arguments must outlive it, and it must outlive the feeds that it makes.
class Learner {
 public:
  // `experiment` has been resolved.
  Learner(const Experiment& experiment, const Task& task, Backend& backend);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  Backend& backend() { return model_.backend(); }
  const Schedule& schedule() const { return schedule_; }
  Parameters& parameters() { return model_.parameters(); }
  Optimizer& optimizer() { return optimizer_; }
  TrainingLoss& loss() { return loss_; }
  Scorer& scorer() { return scorer_; }

  // For `steps` steps, after those `done`. The last of `stints` is the present one.
  std::unique_ptr<BatchFeed> make_feed(std::uint64_t steps, std::uint64_t done = 0,
                                       std::span<const Stint> stints = {});

  // `step` counts from 1.
  void train_on(const Batch& batch, std::uint64_t step);

  std::vector<OpUsage> op_usage();

  // Gives back the memory that steps need.
  void stop_training() { training_.release(); }

 private:
  Model model_;
  Schedule schedule_;
  Network training_;
  Scorer scorer_{model_};
  Optimizer optimizer_;
  TrainingLoss loss_;
  std::unique_ptr<OpClock> op_clock_;
  std::uint64_t steps_taken_ = 0;
};

}  // namespace gnntrain
