#include "task/scorer.h"

#include <algorithm>
#include <limits>

#include "dist/ranks.h"
#include "task/training_loss.h"

namespace gnntrain {

Answers::Answers(const Dataset& dataset, std::span<const NodeId> nodes, const TaskConfig& task)
    : problem(problem_of(dataset)),
      width(dataset.classes.size()),
      positive(positive_class(task, dataset)),
      deviation(dataset.targets.scale.deviation) {
  if (dataset.targets.kind == LabelKind::one_class) {
    for (const NodeId node : nodes) labels.push_back(dataset.labels[node]);
    return;
  }
  targets.resize(nodes.size() * width);
  for (std::size_t row = 0; row < nodes.size(); ++row)
    dataset.targets.write(nodes[row], {&targets[row * width], width});
}

std::vector<Score> Answers::score(std::span<const std::int32_t> predictions,
                                  std::span<const float> outputs) const {
  if (problem == Problem::regression) return regression_scores(targets, outputs, deviation);
  if (problem == Problem::multi_label) return multi_label_scores(targets, outputs, width);
  std::vector<Score> scores = class_scores(labels, predictions, width);
  if (problem == Problem::two_classes) {
    for (const Score& each : two_class_scores(labels, outputs, positive)) scores.push_back(each);
  }
  return scores;
}

double Answers::loss(const LossTotals& totals) const {
  const auto is_new = [&](std::int32_t label) { return static_cast<std::size_t>(label) >= width; };
  return std::ranges::any_of(labels, is_new) ? std::numeric_limits<double>::infinity()
                                             : totals.loss / static_cast<double>(totals.rows);
}

Scorer::Scorer(Backend& backend, const Dataset& dataset, std::span<const NodeId> nodes,
               const TaskConfig& task)
    : backend_(&backend),
      answers_(dataset, nodes, task),
      labels_(backend),
      targets_(backend),
      predictions_(backend),
      outputs_(backend),
      totals_(backend) {
  const Share own = ranks().share(nodes.size());
  Answers answers(dataset, own.of(nodes), task);
  for (std::int32_t& label : answers.labels)
    label = std::min(label, static_cast<std::int32_t>(answers.width) - 1);
  labels_.upload(answers.labels);
  targets_.upload(answers.targets);
  predictions_.reset_exactly(answers.labels.size());
  if (answers.problem != Problem::many_classes) outputs_.reset_exactly(own.count * answers.width);
  totals_.reset_to_zeros(1);
}

void Scorer::add(std::size_t first, ConstMatrix outputs) {
  if (const std::optional<PointwiseError> error = pointwise_error(answers_.problem)) {
    backend_->run(PointwiseLoss{.error = *error,
                                .outputs = outputs,
                                .targets = targets_.data() + first * outputs.cols,
                                .totals = totals_.data()});
  } else {
    backend_->run(SoftmaxLoss{.logits = outputs,
                              .labels = labels_.data() + first,
                              .totals = totals_.data(),
                              .predictions = predictions_.data() + first});
  }
  if (outputs_.size() == 0) return;
  backend_->run(
      Elementwise{outputs, {}, {outputs_.data() + first * outputs.cols, outputs.rows, outputs.cols}});
}

Scores Scorer::finish() {
  const LossTotals totals = add_over_ranks(totals_.download().front());
  totals_.reset_to_zeros(1);
  const std::vector<std::int32_t> predictions = ranks().concatenate<std::int32_t>(predictions_.download());
  return {answers_.loss(totals),
          answers_.score(predictions, ranks().concatenate<float>(outputs_.download()))};
}

}  // namespace gnntrain
