#include "train/learner.h"

#include "experiment/batch_estimate.h"
#include "train/outcome.h"
#include "train/step_plan.h"

namespace gnntrain {
namespace {

Optimizer initialized_optimizer(Model& model, const Schedule& schedule) {
  model.parameters().initialize(model.experiment().seed);
  const TrainConfig& train = model.experiment().train;
  return {model.backend(),
          model.parameters(),
          {.type = train.optimizer,
           .learning_rate = train.lr,
           .weight_decay = train.weight_decay,
           .momentum = train.momentum},
          {train.lr_schedule, train.warmup_steps, train.most_steps(schedule.steps_per_epoch()), train.min_lr},
          train.clip_norm,
          model.task().ranks()};
}

}  // namespace

Learner::Learner(const Experiment& experiment, const Task& task, Backend& backend)
    : model_(experiment, task, backend),
      schedule_(schedule_of(experiment, task)),
      training_(training_ops(experiment.model, task.shape(), training_options(experiment, task), backend,
                             parameters())),
      optimizer_(initialized_optimizer(model_, schedule_)),
      loss_(backend, task),
      op_clock_(backend.make_op_clock()) {
  training_.time_with(*op_clock_);
  if (experiment.train.wide_ftrl)
    optimizer_.use_ftrl_for_wide(experiment.train.wide_lr, experiment.train.wide_l1);
}

std::unique_ptr<BatchFeed> Learner::make_feed(std::uint64_t steps, std::uint64_t done,
                                              std::span<const Stint> stints) {
  const auto* ordered = dynamic_cast<const OrderedByRanks*>(&model_.task());
  const TrainingBatches batches = ordered != nullptr
                                      ? ordered->batches_after(stints, schedule_, done, done + steps)
                                      : model_.task().training_batches(schedule_, done, done + steps);
  auto feed = std::make_unique<BatchFeed>(
      backend(), steps, batches_repeat(model_.experiment(), model_.task()), model_.pipeline_limits(),
      [this, batches, sampling = model_.sampling(training_.plan())] {
        return batches.new_maker(sampling, model_.gatherer());
      },
      done);
  if (batches.read_clock != nullptr) feed->set_read_clock(*batches.read_clock);
  return feed;
}

void Learner::train_on(const Batch& batch, std::uint64_t step) {
  backend().begin_step();
  if (++steps_taken_ > Outcome::kWarmUpSteps) op_clock_->begin_step();
  if (batch.examples == 0) {
    parameters().clear_gradients();
  } else {
    const Network::Output output = training_.forward(batch, model_.experiment().seed, step);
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
  backend().end_step();
}

std::vector<OpUsage> Learner::op_usage() {
  const std::vector<OpLabel> labels = step_ops(model_.experiment(), model_.task());
  std::vector<OpUsage> ops;
  for (const OpTime& time : op_clock_->means()) ops.push_back({labels.at(ops.size()), time});
  // The optimizer's time would be mostly that of waiting for other ranks, which is no op's.
  if (model_.task().ranks().count() > 1 && !ops.empty()) ops.back().time = {};
  return ops;
}

}  // namespace gnntrain
