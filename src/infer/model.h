// A model's weights, bound to the data that it reads. It has no optimizer, and needs neither labels nor a
// split.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "run/saved_run.h"

namespace gnntrain {

// The arguments must outlive it.
class Model {
 public:
  // Puts the features and edges where the resolved `experiment` says. The weights are declared by the op
  // lists that are made of `parameters`, and have no values until they are initialised or loaded.
  Model(const Experiment& experiment, const Task& task, Backend& backend);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // With a run's weights, matched to these data and taken out of `trained`. Throws DataError if they are
  // another model's.
  static std::unique_ptr<Model> load(TrainedModel& trained, const Experiment& experiment, const Task& task,
                                     Backend& backend);

  const Experiment& experiment() const { return experiment_; }
  const Task& task() const { return task_; }
  Backend& backend() { return backend_; }
  Parameters& parameters() { return parameters_; }
  const EdgeWeighting& weighting() const { return weighting_; }
  const FeatureGatherer& gatherer() const { return gatherer_; }
  PipelineLimits pipeline_limits() const;

  // That of training. The first call may have to sort the graph's rows, which most scoring does not need.
  Sampling sampling(BatchPlan plan);

 private:
  const Experiment& experiment_;
  const Task& task_;
  Backend& backend_;
  EdgeWeighting weighting_;
  FeatureGatherer gatherer_;
  Parameters parameters_;
  bool gpu_draws_all_ = false;
  std::optional<Sampling> sampling_;
};

}  // namespace gnntrain
