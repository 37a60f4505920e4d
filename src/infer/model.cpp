#include "infer/model.h"

#include <functional>
#include <numeric>
#include <utility>

#include "experiment/batch_estimate.h"
#include "experiment/placement.h"
#include "gather/edge_shards.h"
#include "infer/carry_over.h"

namespace gnntrain {

Model::Model(const Experiment& experiment, const Task& task, Backend& backend)
    : experiment_(experiment),
      task_(task),
      backend_(backend),
      weighting_(task.dataset().graph, experiment.model.reduction()),
      gatherer_(task.dataset().graph, task.dataset().features, task.dataset().shards.get(),
                task.dataset().edge_features),
      parameters_(backend) {
  if (EdgeShards* shards = EdgeShards::of(task.dataset())) shards->add(task.dataset().graph);
  if (experiment.runtime.pushdown.value_or(false) && can_reduce_once(experiment, task))
    gatherer_.reduce_all(weighting_, reducible_relations(experiment.model, task.shape()));
  const bool is_placed = backend.gpu() && !task.dataset().shards && !kind_of(experiment.task).streams;
  if (is_placed) place_features(gatherer_, backend, experiment, task);
  if (gatherer_.holds_features())
    gpu_draws_all_ = place_edges(gatherer_, backend, experiment, task, weighting_);
}

// Each copy of the weights is dropped before the next but one is made.
std::unique_ptr<Model> Model::load(TrainedModel& trained, const Experiment& experiment, const Task& task,
                                   Backend& backend) {
  auto model = std::make_unique<Model>(experiment, task, backend);
  Parameters& parameters = model->parameters_;
  inference_ops(experiment.model, task.shape(), backend, parameters);
  Tensors weights;
  for (const auto& [name, shape] : parameters.shapes())
    weights[name] = {shape, std::vector<float>(std::accumulate(shape.begin(), shape.end(), std::size_t{1},
                                                               std::multiplies()))};
  weights = carry_over(trained, std::move(weights), experiment.model, task, CarryFor::prediction);
  trained.weights.clear();
  const std::vector<float> flat = parameters.flatten(std::exchange(weights, {}));
  parameters.load(flat);
  return model;
}

PipelineLimits Model::pipeline_limits() const {
  return experiment_.runtime.pipeline_limits(thread_budget(), backend_.gpu().has_value());
}

Sampling Model::sampling(BatchPlan plan) {
  if (!sampling_) sampling_ = training_sampling(experiment_, task_, weighting_);
  Sampling sampling = *sampling_;
  sampling.plan = std::move(plan);
  sampling.counts_last_hop = !gatherer_.reads_sampled_edges();
  sampling.is_on_device = gpu_draws_all_;
  return sampling;
}

}  // namespace gnntrain
