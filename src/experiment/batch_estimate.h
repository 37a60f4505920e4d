// What can be said of a run's batches before it trains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "experiment/experiment.h"
#include "gather/batch_feed.h"
#include "task/schedule.h"
#include "task/task.h"

namespace gnntrain {

Schedule schedule_of(const Experiment& experiment, const Task& task);

// That of training, without a plan. It may have to sort the graph's rows. The references must outlive the
// result.
Sampling training_sampling(const Experiment& experiment, const Task& task, const EdgeWeighting& weighting);

// Draws batches like those of training, to see their shape. A hop that is reduced is only counted.
class TrialBatches {
 public:
  TrialBatches(const Experiment& experiment, const Task& task, BatchPlan plan);

  const Neighborhood& sample(std::uint64_t step) { return maker_->sample(step); }

 private:
  EdgeWeighting weighting_;
  FeatureGatherer gatherer_;
  std::unique_ptr<BatchMaker> maker_;
};

// As if every node had the mean degree and no two shared a neighbour until the graph ran out.
std::vector<HopShape> estimate_hops(const Experiment& experiment, const Task& task);

TrainingOptions training_options(const Experiment& experiment, const Task& task);

// The device memory that steps need beside any resident features, on the high side.
std::size_t estimate_working_bytes(const Experiment& experiment, const Task& task, bool pushdown);

// The same for the layers' outputs that evaluation holds. They go to the host if they do not fit.
std::size_t estimate_evaluation_bytes(const Experiment& experiment, const Task& task);

// Whether every step has the same batch.
bool batches_repeat(const Experiment& experiment, const Task& task);

// Whether pushdown reduces every node's neighbours once, for all steps.
bool can_reduce_once(const Experiment& experiment, const Task& task);

// The tables that it then keeps, or 0.
std::size_t reduced_once_bytes(const Experiment& experiment, const Task& task);

}  // namespace gnntrain
