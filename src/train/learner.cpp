#include "train/learner.h"

#include "base/parallel.h"
#include "train/batch_estimate.h"
#include "train/edge_placement.h"
#include "train/feature_placement.h"
#include "train/outcome.h"
#include "train/step_plan.h"
#include "train/training_batches.h"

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

Learner::Learner(const Experiment& experiment, const Dataset& dataset, Backend& backend)
    : experiment_(&experiment),
      dataset_(&dataset),
      backend_(&backend),
      schedule_(schedule_of(experiment, dataset)),
      weighting_(dataset.graph, experiment.model.reduction()),
      resident_(backend, dataset.features[0].dense),
      gatherer_(dataset.graph, dataset.features, dataset.shards.get()),
      parameters_(backend),
      training_(training_ops(experiment.model, model_shape(dataset), training_options(experiment, dataset),
                             backend, parameters_)),
      predictor_({experiment, dataset, backend, parameters_, weighting_, gatherer_,
                  [this]() -> const Sampling& { return sampling(); }}),
      optimizer_(initialized_optimizer(experiment, schedule_, backend, parameters_)),
      loss_(backend, dataset, experiment.task),
      op_clock_(backend.make_op_clock()) {
  training_.time_with(*op_clock_);
  if (experiment.train.wide_ftrl)
    optimizer_.use_ftrl_for_wide(experiment.train.wide_lr, experiment.train.wide_l1);
  if (training_.plan().back().reduced && can_reduce_once(experiment, dataset))
    gatherer_.reduce_all(weighting_);
  if (!backend.gpu() || !dataset.graph.is_plain() || dataset.shards || dataset.rows) return;
  fill_resident(resident_, experiment, dataset, gatherer_);
  if (resident_.holds_all_rows())
    gpu_draws_all_ = place_edges(resident_, experiment, dataset, backend.gpu().value(), weighting_);
  gatherer_.rely_on(resident_);
}

// It may have to sort the graph's rows, which predicting does not need.
const Sampling& Learner::sampling() {
  if (!sampling_) {
    sampling_ = training_sampling(*experiment_, *dataset_, weighting_, training_.plan());
    sampling_->counts_last_hop = !gatherer_.reads_sampled_edges();
    if (gpu_draws_all_) sampling_->drawn_from = &resident_;
  }
  return *sampling_;
}

std::unique_ptr<BatchFeed> Learner::make_feed(std::uint64_t steps, std::uint64_t done) {
  const std::shared_ptr<RowStream> stream = training_stream(*experiment_, *dataset_, done, done + steps);
  auto feed = std::make_unique<BatchFeed>(
      *backend_, steps, batches_repeat(*experiment_, *dataset_),
      experiment_->runtime.pipeline_limits(thread_budget(), backend_->gpu().has_value()),
      [this, stream, &sampling = sampling()] {
        return make_batch_maker(*experiment_, *dataset_, schedule_, sampling, gatherer_, stream);
      },
      done);
  if (stream) feed->set_read_clock(stream->clock());
  return feed;
}

void Learner::train_on(const Batch& batch, std::uint64_t step) {
  backend_->begin_step();
  if (++steps_taken_ > Outcome::kWarmUpSteps) op_clock_->begin_step();
  if (batch.labels.count == 0) {
    parameters_.clear_gradients();
  } else {
    const Network::Output output = training_.forward(batch, experiment_->seed, step);
    {
      const Span span("loss", TraceEvent::Kind::op);
      loss_.add(output, batch, step);
      op_clock_->charge(training_.op_count() + 1);
    }
    training_.backward(batch);
  }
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
  // The optimizer's time would be mostly that of waiting for other ranks, which is no op's.
  if (ranks().count() > 1 && !ops.empty()) ops.back().time = {};
  return ops;
}

}  // namespace gnntrain
