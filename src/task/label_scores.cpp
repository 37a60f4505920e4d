#include "task/label_scores.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "task/training_loss.h"

namespace gnntrain {
Answers::Answers(const Task& task)
    : problem(task.problem()),
      width(task.dataset().classes.size()),
      positive(positive_class(task)),
      scale(task.dataset().targets.scale) {}

std::vector<Score> Answers::score(std::span<const std::int32_t> predictions, std::span<const float> outputs,
                                  bool in_any_order) const {
  if (problem == Problem::regression) {
    std::vector<float> predicted(outputs.begin(), outputs.end());
    if (scale.stops_at_zero) {
      for (float& output : predicted) output = std::max(output, scale.output_for(0));
    }
    return regression_scores(targets, predicted, scale.deviation, lots);
  }
  if (problem == Problem::multi_label) return multi_label_scores(targets, outputs, width, lots);
  std::vector<Score> scores = class_scores(labels, predictions, width, lots);
  if (problem == Problem::two_classes)
    std::ranges::copy(two_class_scores(labels, outputs, positive, lots), std::back_inserter(scores));
  std::vector<GroupedRow> rows;
  for (std::size_t row = 0; row < groups.size() && !group_metrics.empty(); ++row) {
    rows.push_back({groups[row], ranked(labels[row], outputs.subspan(2 * row, 2), positive)});
    if (in_any_order) rows.back().ranked.score = unit_interval(random_words({}, low_word(row))[0]);
  }
  for (const Metric metric : group_metrics) scores.push_back(mean_average_precision(rows, metric.cutoff));
  return scores;
}

Scored Scored::select(std::span<const std::size_t> rows) const {
  const auto of_rows = [&]<class T>(const std::vector<T>& all) {
    const std::size_t each = all.size() / answers.size();
    std::vector<T> some;
    for (const std::size_t row : rows) std::copy_n(all.data() + row * each, each, std::back_inserter(some));
    return some;
  };
  Scored part = {{of_rows(predictions), of_rows(outputs)}, answers};
  part.answers.labels = of_rows(answers.labels);
  part.answers.targets = of_rows(answers.targets);
  part.answers.lots = {};
  part.answers.times = {};
  part.answers.group_metrics = {};
  return part;
}

LabelTally::LabelTally(Backend& backend, const Task& task, std::size_t examples)
    : backend_(&backend),
      ranks_(&task.ranks()),
      error_(task.loss_error()),
      predictions_(backend),
      outputs_(backend),
      totals_(backend) {
  if (!error_) predictions_.reset_exactly(examples);
  if (task.problem() != Problem::many_classes || task.config().calibrate)
    outputs_.reset_exactly(examples * task.dataset().classes.size());
  totals_.reset_to_zeros(1);
}

void LabelTally::add(ConstMatrix outputs, DevicePtr<const std::int32_t> labels,
                     DevicePtr<const float> targets) {
  if (error_) {
    backend_->run(
        PointwiseLoss{.error = *error_, .outputs = outputs, .targets = targets, .totals = totals_.data()});
  } else {
    backend_->run(SoftmaxLoss{.logits = outputs,
                              .labels = labels,
                              .totals = totals_.data(),
                              .predictions = predictions_.data() + added_});
  }
  if (outputs_.size() > 0)
    backend_->run(
        Elementwise{outputs, {}, {outputs_.data() + added_ * outputs.cols, outputs.rows, outputs.cols}});
  added_ += outputs.rows;
}

Scores LabelTally::finish(Answers answers) {
  const auto of_all_ranks = [&]<class T>(const DeviceArray<T>& values, std::size_t each) {
    return ranks_->concatenate<T>(
        backend_->download_all<T>(values.data(), std::min(values.size(), added_ * each)));
  };
  const LossTotals totals = add_over_ranks(totals_.download().front(), *ranks_);
  Guesses guesses = {of_all_ranks(predictions_, 1), of_all_ranks(outputs_, answers.width)};
  totals_.reset_to_zeros(1);
  added_ = 0;
  const auto is_new = [&](std::int32_t label) { return static_cast<std::size_t>(label) >= answers.width; };
  return {std::ranges::any_of(answers.labels, is_new) ? std::numeric_limits<double>::infinity()
                                                      : totals.loss / static_cast<double>(totals.rows),
          answers.score(guesses.predictions, guesses.outputs),
          std::make_shared<Scored>(Scored{std::move(guesses), std::move(answers)})};
}

}  // namespace gnntrain
