#include "task/metrics/scores.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <tuple>

#include "base/parallel.h"

namespace gnntrain {
namespace {

// Beside the accuracy, micro F1 would only repeat it.
std::vector<Metric> columns_of(const Scores& scores) {
  std::vector<Metric> columns = {Metric::loss};
  for (const Score& score : scores.metrics) {
    if (score.metric != Metric::f1_micro || !scores[Metric::accuracy]) columns.push_back(score.metric);
  }
  return columns;
}

std::string metric_cell(Metric metric, std::string_view text) {
  const std::size_t width =
      metric == Metric::loss ? 8 : std::max<std::size_t>(10, name_of(metric).size() + 2);
  return fmt::format("{:>{}}", text, width);
}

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

std::optional<RankingScores> ranking_scores(std::span<Ranked> examples) {
  if (std::ranges::any_of(examples, [](const Ranked& each) { return std::isnan(each.score); })) return {};
  std::ranges::sort(examples, std::greater(), &Ranked::score);
  double positives = 0;
  double negatives = 0;
  double ordered_pairs = 0;
  double precisions = 0;
  for (std::size_t at = 0; at < examples.size();) {
    const float score = examples[at].score;
    double tied_positives = 0;
    double tied_negatives = 0;
    for (; at < examples.size() && examples[at].score == score; ++at)
      ++(examples[at].positive ? tied_positives : tied_negatives);
    ordered_pairs += tied_negatives * (positives + tied_positives / 2);
    positives += tied_positives;
    negatives += tied_negatives;
    precisions += tied_positives * positives / (positives + negatives);
  }
  if (positives == 0 || negatives == 0) return {};
  return RankingScores{ordered_pairs / (positives * negatives), precisions / positives};
}

std::optional<double> mean_average_precision(std::span<GroupedRow> rows, std::size_t cutoff) {
  if (std::ranges::any_of(rows, [](const GroupedRow& row) { return std::isnan(row.ranked.score); }))
    return std::nullopt;
  std::ranges::sort(rows, {}, [](const GroupedRow& row) {
    return std::tuple(row.group, -row.ranked.score, row.ranked.positive);
  });
  double sum = 0;
  std::size_t groups = 0;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    std::size_t positives = 0;
    double precisions = 0;
    for (; end < rows.size() && rows[end].group == rows[first].group; ++end) {
      if (!rows[end].ranked.positive) continue;
      ++positives;
      if (end - first < cutoff)
        precisions += static_cast<double>(positives) / static_cast<double>(end - first + 1);
    }
    if (positives == 0) continue;
    sum += precisions / static_cast<double>(std::min(positives, cutoff));
    ++groups;
  }
  return groups > 0 ? std::optional(sum / static_cast<double>(groups)) : std::nullopt;
}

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
    std::vector<Ranked> examples;
    Counts sums;
    for (std::size_t at = column; at < targets.size(); at += columns) {
      if (targets[at] < 0) continue;
      const auto [logit, labelled] = examples.emplace_back(Ranked{logits[at], targets[at] != 0});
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

std::string figure_text(std::optional<double> score) {
  if (!score || std::isnan(*score)) return "-";
  const bool is_tiny = *score != 0 && std::abs(*score) < 1e-3;
  return is_tiny || std::abs(*score) >= 1e4 ? fmt::format("{:.2e}", *score) : fmt::format("{:.4f}", *score);
}

std::string scores_row(std::string_view name, const std::optional<Scores>& scores) {
  if (!scores) return {};
  std::string row = fmt::format("  {:<6}", name);
  for (const Metric metric : columns_of(*scores)) row += metric_cell(metric, figure_text((*scores)[metric]));
  return row + '\n';
}

std::string scores_heading(const Scores& scores) {
  std::string text(8, ' ');
  for (const Metric metric : columns_of(scores)) text += metric_cell(metric, name_of(metric));
  return text + '\n';
}

}  // namespace gnntrain
