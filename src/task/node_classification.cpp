#include "task/node_classification.h"

#include "sample/pack.h"
#include "task/problem.h"

namespace gnntrain {

NodeBatchMaker::NodeBatchMaker(const Dataset& dataset, const Schedule& schedule, const Sampling& sampling,
                               const FeatureGatherer& gatherer)
    : dataset_(&dataset),
      schedule_(&schedule),
      gatherer_(&gatherer),
      plan_(sampling.plan),
      sampler_(sampling) {}

void NodeBatchMaker::make(std::uint64_t step, Batch& batch, ProducerClocks& clocks) {
  const Neighborhood* neighborhood = nullptr;
  {
    const StageClock::Work work(clocks.sample);
    schedule_->examples_of(step, targets_);
    for (NodeId& target : targets_) target = dataset_->split.train[target];
    neighborhood = &sampler_.sample(dataset_->labelled_type, targets_, step);
    pack_structure(dataset_->graph, plan_, *neighborhood, batch);
  }
  const StageClock::Work work(clocks.gather);
  batch.labels = batch.buffer.add<std::int32_t>(targets_.size());
  const std::span<std::int32_t> labels = batch.buffer.host(batch.labels);
  for (std::size_t row = 0; row < labels.size(); ++row) labels[row] = dataset_->labels[targets_[row]];
  gatherer_->gather(plan_, *neighborhood, batch, scratch_);
}

TrainingLoss::TrainingLoss(Backend& backend) : backend_(&backend), weights_(backend), totals_(backend) {
  clear();
}

TrainingLoss::TrainingLoss(Backend& backend, const Dataset& dataset, const TaskConfig& task)
    : TrainingLoss(backend) {
  if (const std::vector<float> weights = loss_weights(task, dataset); !weights.empty())
    weights_.upload(weights);
}

void TrainingLoss::add(const Network::Output& output, const Batch& batch, std::uint64_t step) {
  backend_->run(SoftmaxLoss{.logits = output.values,
                            .labels = batch.buffer.device(batch.labels),
                            .step = step,
                            .totals = totals_.data(),
                            .gradient = output.gradient.data,
                            .class_weights = weights_.data()});
}

std::optional<LossTotals> TrainingLoss::recent_totals() const {
  LossTotals totals;
  const bool arrived =
      backend_->peek(totals_.data().as<const std::byte>(), std::as_writable_bytes(std::span(&totals, 1)));
  return arrived ? std::optional(totals) : std::nullopt;
}

Scorer::Scorer(Backend& backend, const Dataset& dataset, std::span<const NodeId> nodes,
               const TaskConfig& task)
    : backend_(&backend),
      problem_(problem_of(dataset)),
      classes_(dataset.classes.size()),
      positive_class_(positive_class(task, dataset)),
      labels_(backend),
      predictions_(backend),
      outputs_(backend),
      totals_(backend) {
  for (const NodeId node : nodes) host_labels_.push_back(dataset.labels[node]);
  labels_.upload(host_labels_);
  predictions_.reset(nodes.size());
  if (problem_ == Problem::two_classes) outputs_.reset_exactly(nodes.size() * classes_);
  totals_.reset_to_zeros(1);
}

void Scorer::add(std::size_t first, ConstMatrix logits) {
  backend_->run(SoftmaxLoss{.logits = logits,
                            .labels = labels_.data() + first,
                            .totals = totals_.data(),
                            .predictions = predictions_.data() + first});
  if (outputs_.size() > 0)
    backend_->run(Elementwise{logits, {}, {outputs_.data() + first * classes_, logits.rows, classes_}});
}

Scores Scorer::finish() {
  const LossTotals totals = totals_.download().front();
  totals_.reset_to_zeros(1);
  Scores scores = {totals.loss / static_cast<double>(totals.rows),
                   class_scores(host_labels_, predictions_.download(), classes_)};
  if (problem_ == Problem::two_classes) {
    for (const Score& score : two_class_scores(host_labels_, outputs_.download(), positive_class_))
      scores.metrics.push_back(score);
  }
  return scores;
}

}  // namespace gnntrain
