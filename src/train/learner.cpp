#include "train/learner.h"

#include "base/parallel.h"
#include "train/batch_estimate.h"
#include "train/exact_inference.h"
#include "train/feature_placement.h"
#include "train/sampled_inference.h"
#include "train/step_plan.h"

namespace gnntrain {
namespace {

Optimizer initialized_optimizer(const Experiment& experiment, const Schedule& schedule, Backend& backend,
                                Parameters& parameters) {
  parameters.initialize(experiment.seed);
  const TrainConfig& train = experiment.train;
  return {backend,
          parameters,
          {.type = train.optimizer,
           .learning_rate = train.lr,
           .weight_decay = train.weight_decay,
           .momentum = train.momentum},
          {train.lr_schedule, train.warmup_steps, train.most_steps(schedule.steps_per_epoch()), train.min_lr},
          train.clip_norm};
}

}  // namespace

Scores Evaluator::run() {
  inference_->run([&](std::size_t first, ConstMatrix logits) { scorer_.add(first, logits); });
  return scorer_.finish();
}

Learner::Learner(const Experiment& experiment, const Dataset& dataset, Backend& backend)
    : experiment_(&experiment),
      dataset_(&dataset),
      backend_(&backend),
      schedule_(dataset.split.train.size(), experiment.train.batch_size, experiment.seed),
      weighting_(dataset.graph, experiment.model.reduction()),
      resident_(backend, dataset.features[0].dense),
      gatherer_(dataset.graph, dataset.features),
      parameters_(backend),
      training_(training_ops(experiment.model, model_shape(dataset), training_options(experiment, dataset),
                             backend, parameters_)),
      inference_(inference_ops(experiment.model, model_shape(dataset), backend, parameters_)),
      embedding_(inference_ops(experiment.model, model_shape(dataset), backend, parameters_,
                               ModelOutput::embeddings)),
      optimizer_(initialized_optimizer(experiment, schedule_, backend, parameters_)),
      loss_(backend, dataset, experiment.task),
      op_clock_(backend.make_op_clock()) {
  training_.time_with(*op_clock_);
  if (training_.plan().back().reduced && can_reduce_once(experiment, dataset))
    gatherer_.reduce_all(weighting_);
  if (!backend.gpu() || !dataset.graph.is_plain()) return;
  fill_resident(resident_, experiment, dataset, backend, weighting_, gatherer_);
  gatherer_.rely_on(resident_);
}

std::unique_ptr<BatchFeed> Learner::make_feed(std::uint64_t steps, std::uint64_t done) const {
  const Sampling sampling = {.graph = &dataset_->graph,
                             .weighting = &weighting_,
                             .config = experiment_->sampler,
                             .plan = training_.plan(),
                             .seed = experiment_->seed,
                             .counts_last_hop = !gatherer_.reads_sampled_edges()};
  return std::make_unique<BatchFeed>(
      *backend_, steps, batches_repeat(*experiment_, *dataset_),
      experiment_->runtime.pipeline_limits(thread_budget(), backend_->gpu().has_value()),
      [this, sampling] {
        return std::make_unique<NodeBatchMaker>(*dataset_, schedule_, sampling, gatherer_);
      },
      done);
}

std::unique_ptr<Inference> Learner::make_inference(std::span<const NodeId> nodes, ModelOutput output,
                                                   std::size_t cache_bytes) {
  Network& network = output == ModelOutput::scores ? inference_ : embedding_;
  if (experiment_->eval.is_exact() || experiment_->model.hops() == 0) {
    const GraphInputs inputs = {dataset_->graph, weighting_, gatherer_, dataset_->labelled_type};
    return std::make_unique<ExactInference>(*backend_, network, inputs, nodes, cache_bytes);
  }
  const Sampling sampling = {
      &dataset_->graph, &weighting_, {.fanout = experiment_->eval.fanout}, network.plan(), experiment_->seed};
  return std::make_unique<SampledInference>(
      *backend_, network, *dataset_, sampling, nodes,
      experiment_->train.batch_size.value_or(TrainConfig().batch_size.value()),
      experiment_->runtime.pipeline_limits(thread_budget(), backend_->gpu().has_value()));
}

Evaluator Learner::make_evaluator(std::span<const NodeId> nodes, std::size_t cache_bytes) {
  return {make_inference(nodes, ModelOutput::scores, cache_bytes),
          Scorer(*backend_, *dataset_, nodes, experiment_->task)};
}

void Learner::train_on(const Batch& batch, std::uint64_t step) {
  backend_->begin_step();
  if (++steps_taken_ > Outcome::kWarmUpSteps) op_clock_->begin_step();
  const Network::Output output = training_.forward(batch, experiment_->seed, step);
  {
    const Span span("loss", TraceEvent::Kind::op);
    loss_.add(output, batch, step);
    op_clock_->charge(training_.op_count() + 1);
  }
  training_.backward(batch);
  {
    const Span span("optimizer", TraceEvent::Kind::op);
    optimizer_.step();
    op_clock_->charge(training_.op_count() + 2);
  }
  backend_->end_step();
}

std::vector<OpUsage> Learner::op_usage() {
  const std::vector<OpLabel> labels = step_ops(*experiment_, *dataset_);
  std::vector<OpUsage> ops;
  for (const OpTime& time : op_clock_->means()) ops.push_back({labels.at(ops.size()), time});
  return ops;
}

}  // namespace gnntrain
