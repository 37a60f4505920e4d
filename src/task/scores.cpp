#include "task/scores.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.h"
#include "task/ranking.h"

namespace gnntrain {
namespace {

std::optional<double> quotient(double sum, double count) {
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

struct Counts {
  double correct = 0;
  double labelled_or_predicted = 0;  // A row that is both counts twice.
};

Score macro_f1(std::span<const Counts> counts, bool counts_absent) {
  double sum = 0;
  double present = 0;
  for (const Counts& each : counts) {
    if (each.labelled_or_predicted > 0) sum += 2 * each.correct / each.labelled_or_predicted;
    present += each.labelled_or_predicted > 0 || counts_absent ? 1 : 0;
  }
  return {Metric::f1_macro, quotient(sum, present)};
}

Score micro_f1(std::span<const Counts> counts) {
  Counts all;
  for (const Counts& each : counts) {
    all.correct += each.correct;
    all.labelled_or_predicted += each.labelled_or_predicted;
  }
  return {Metric::f1_micro, quotient(2 * all.correct, all.labelled_or_predicted)};
}

std::vector<Score> means_of(std::span<const std::optional<RankingScores>> columns) {
  RankingScores sums;
  double defined = 0;
  for (const std::optional<RankingScores>& column : columns) {
    if (!column) continue;
    sums.auc += column->auc;
    sums.average_precision += column->average_precision;
    ++defined;
  }
  return {{Metric::auc, quotient(sums.auc, defined)},
          {Metric::average_precision, quotient(sums.average_precision, defined)}};
}

}  // namespace

std::optional<double> Scores::operator[](Metric metric) const {
  if (metric == Metric::loss) return loss;
  for (const Score& score : metrics) {
    if (score.metric == metric) return score.value;
  }
  return std::nullopt;
}

bool Scores::beats(const Scores& other, Metric metric) const {
  const std::optional<double> ours = (*this)[metric];
  const std::optional<double> theirs = other[metric];
  if (!ours || !theirs) return loss < other.loss;
  return more_is_better(metric) ? *ours > *theirs : *ours < *theirs;
}

std::vector<Score> class_scores(std::span<const std::int32_t> labels,
                                std::span<const std::int32_t> predictions, std::size_t classes) {
  std::vector<Counts> counts(std::max(classes, static_cast<std::size_t>(std::ranges::max(labels)) + 1));
  for (std::size_t row = 0; row < labels.size(); ++row) {
    Counts& truth = counts[static_cast<std::size_t>(labels[row])];
    truth.correct += labels[row] == predictions[row] ? 1 : 0;
    ++truth.labelled_or_predicted;
    ++counts[static_cast<std::size_t>(predictions[row])].labelled_or_predicted;
  }
  // With one label a row, micro F1 is the accuracy.
  const Score micro = micro_f1(counts);
  return {{Metric::accuracy, micro.value}, macro_f1(counts, false), micro};
}

Ranked ranked(std::int32_t label, std::span<const float> logits, std::size_t positive_class) {
  if (label > 1) return {std::numeric_limits<float>::max(), false};
  return {logits[positive_class] - logits[1 - positive_class],
          static_cast<std::size_t>(label) == positive_class};
}

std::vector<Score> two_class_scores(std::span<const std::int32_t> labels, std::span<const float> logits,
                                    std::size_t positive_class) {
  std::vector<Ranked> examples(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    examples[row] = ranked(labels[row], logits.subspan(2 * row, 2), positive_class);
  }
  return means_of(std::array{ranking_scores(examples)});
}

std::vector<Score> multi_label_scores(std::span<const float> targets, std::span<const float> logits,
                                      std::size_t columns) {
  std::vector<Counts> counts(columns);
  std::vector<std::optional<RankingScores>> rankings(columns);
  parallel_for(columns, [&](std::size_t column) {
    std::vector<Ranked> examples(targets.size() / columns);
    Counts sums;
    for (std::size_t row = 0; row < examples.size(); ++row) {
      const auto [logit, labelled] =
          examples[row] = {logits[row * columns + column], targets[row * columns + column] != 0};
      sums.correct += labelled && logit > 0 ? 1 : 0;
      sums.labelled_or_predicted += (labelled ? 1 : 0) + (logit > 0 ? 1 : 0);
    }
    counts[column] = sums;
    rankings[column] = ranking_scores(examples);
  });
  std::vector<Score> scores = means_of(rankings);
  scores.insert(scores.begin(), {micro_f1(counts), macro_f1(counts, true)});
  return scores;
}

std::vector<Score> regression_scores(std::span<const float> targets, std::span<const float> outputs,
                                     double deviation) {
  const auto rows = static_cast<double>(targets.size());
  const double mean = std::accumulate(targets.begin(), targets.end(), 0.0) / rows;
  double squares = 0;
  double sizes = 0;
  double spread = 0;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const double error = static_cast<double>(outputs[row]) - targets[row];
    squares += error * error;
    sizes += std::abs(error);
    spread += (targets[row] - mean) * (targets[row] - mean);
  }
  return {{Metric::rmse, std::sqrt(squares / rows) * deviation},
          {Metric::mae, sizes / rows * deviation},
          {Metric::r2, quotient(spread - squares, spread)}};
}

}  // namespace gnntrain
