// The training batches of an experiment, whatever its task.
#pragma once

#include <cstdint>
#include <memory>

#include "task/batch_maker.h"
#include "task/row_stream.h"
#include "task/schedule.h"
#include "train/experiment.h"

namespace gnntrain {

Schedule schedule_of(const Experiment& experiment, const Dataset& dataset);

// For the steps from `first` to before `end`, which all its makers share. Null unless the examples are rows.
std::shared_ptr<RowStream> training_stream(const Experiment& experiment, const Dataset& dataset,
                                           std::uint64_t first, std::uint64_t end);

// The references must outlive the result.
Sampling training_sampling(const Experiment& experiment, const Dataset& dataset,
                           const EdgeWeighting& weighting, BatchPlan plan);
std::unique_ptr<BatchMaker> make_batch_maker(const Experiment& experiment, const Dataset& dataset,
                                             const Schedule& schedule, const Sampling& sampling,
                                             const FeatureGatherer& gatherer,
                                             std::shared_ptr<RowStream> stream);

// Draws batches like those of training, to see their shape. A hop that is reduced is only counted.
class TrialBatches {
 public:
  TrialBatches(Experiment experiment, const Dataset& dataset, BatchPlan plan);

  const Neighborhood& sample(std::uint64_t step) { return maker_->sample(step); }

 private:
  Experiment experiment_;
  Schedule schedule_;
  EdgeWeighting weighting_;
  FeatureGatherer gatherer_;
  std::unique_ptr<BatchMaker> maker_;
};

}  // namespace gnntrain
