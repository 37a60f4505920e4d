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

// Of those that are defined. With `counts_all`, the others count as 0.
Score mean_of(Metric metric, std::span<const Score> scores, bool counts_all = false) {
  const auto defined =
      std::ranges::count_if(scores, [](const Score& score) { return score.value.has_value(); });
  const auto count = static_cast<double>(counts_all ? std::ssize(scores) : defined);
  Score mean = {metric};
  if (count == 0) return mean;
  double sum = 0;
  for (const Score& score : scores) {
    sum += score.value.value_or(0);
    mean.influence.add(score.influence, 1 / count);
  }
  mean.value = sum / count;
  return mean;
}

Score macro_f1(std::span<const std::int32_t> labels, std::span<const std::int32_t> predictions,
               std::size_t classes, std::span<const Lot> lots) {
  struct Counts {
    double correct = 0;
    double labelled_or_predicted = 0;  // A row that is both counts twice.

    double f1() const { return 2 * correct / labelled_or_predicted; }
  };
  std::vector<Counts> counts(std::max(classes, static_cast<std::size_t>(std::ranges::max(labels)) + 1));
  const auto counts_of = [&](std::int32_t label) -> Counts& {
    return counts[static_cast<std::size_t>(label)];
  };
  for (std::size_t row = 0; row < labels.size(); ++row) {
    counts_of(labels[row]).correct += labels[row] == predictions[row] ? 1 : 0;
    ++counts_of(labels[row]).labelled_or_predicted;
    ++counts_of(predictions[row]).labelled_or_predicted;
  }
  double sum = 0;
  double present = 0;
  for (const Counts& each : counts) {
    sum += each.labelled_or_predicted > 0 ? each.f1() : 0;
    present += each.labelled_or_predicted > 0 ? 1 : 0;
  }
  Score score = {
      Metric::f1_macro, sum / present, {std::vector<double>(kLots), static_cast<double>(labels.size())}};
  for (std::size_t row = 0; row < labels.size(); ++row) {
    for (const Counts* each : {&counts_of(labels[row]), &counts_of(predictions[row])})
      score.influence.pulls[lot_at(lots, row)] +=
          ((labels[row] == predictions[row] ? 1 : 0) - each->f1()) / (each->labelled_or_predicted * present);
  }
  return score;
}

// Calls `visit(tied, positives, negatives)` for each run of equal scores, with the counts within it.
template <class Visit>
void for_each_tie(std::span<const Ranked> examples, const Visit& visit) {
  for (std::size_t first = 0, end = 0; first < examples.size(); first = end) {
    double positives = 0;
    for (; end < examples.size() && examples[end].score == examples[first].score; ++end)
      positives += examples[end].positive ? 1 : 0;
    visit(examples.subspan(first, end - first), positives, static_cast<double>(end - first) - positives);
  }
}

}  // namespace

Score score_of(Metric metric, const LotQuotient& quotient) {
  if (quotient.below() == 0) return {metric};
  return {metric, quotient.above() / quotient.below(), quotient.influence()};
}

std::array<Score, 2> ranking_scores(std::span<Ranked> examples) {
  std::array<Score, 2> scores = {{{Metric::auc}, {Metric::average_precision}}};
  if (std::ranges::any_of(examples, [](const Ranked& each) { return std::isnan(each.score); })) return scores;
  if (!std::ranges::is_sorted(examples, std::greater(), &Ranked::score))
    std::ranges::sort(examples, std::greater(), &Ranked::score);
  double positives = 0;
  double negatives = 0;
  double ordered_pairs = 0;
  double precisions = 0;
  // Over the positives that are yet to come: how far an example before them raises their precisions if it is
  // positive, and lowers them in any case.
  double raise = 0;
  double lower = 0;
  for_each_tie(examples, [&](std::span<const Ranked>, double tied_positives, double tied_negatives) {
    ordered_pairs += tied_negatives * (positives + tied_positives / 2);
    positives += tied_positives;
    negatives += tied_negatives;
    precisions += tied_positives * positives / (positives + negatives);
    raise += tied_positives / (positives + negatives);
    lower += tied_positives * positives / ((positives + negatives) * (positives + negatives));
  });
  if (positives == 0 || negatives == 0) return scores;
  const double auc = ordered_pairs / (positives * negatives);
  const double average = precisions / positives;
  Influence on_auc = {std::vector<double>(kLots), std::min(positives, negatives)};
  Influence on_average = on_auc;
  double hits = 0;
  double misses = 0;
  for_each_tie(examples, [&](std::span<const Ranked> tied, double tied_positives, double tied_negatives) {
    const std::array<double, 2> of_auc = {((hits + tied_positives / 2) / positives - auc) / negatives,
                                          (1 - (misses + tied_negatives / 2) / negatives - auc) / positives};
    hits += tied_positives;
    misses += tied_negatives;
    const double precision = hits / (hits + misses);
    const std::array<double, 2> of_average = {-lower / positives,
                                              (precision - average + raise - lower) / positives};
    for (const Ranked& each : tied) {
      on_auc.pulls[each.lot] += of_auc[each.positive ? 1 : 0];
      on_average.pulls[each.lot] += of_average[each.positive ? 1 : 0];
    }
    raise -= tied_positives / (hits + misses);
    lower -= tied_positives * precision / (hits + misses);
  });
  return {
      {{Metric::auc, auc, std::move(on_auc)}, {Metric::average_precision, average, std::move(on_average)}}};
}

Score mean_average_precision(std::span<GroupedRow> rows, std::size_t cutoff) {
  if (std::ranges::any_of(rows, [](const GroupedRow& row) { return std::isnan(row.ranked.score); }))
    return {{Metric::map, cutoff}};
  std::ranges::sort(rows, {}, [](const GroupedRow& row) {
    return std::tuple(row.group, -row.ranked.score, row.ranked.positive);
  });
  LotQuotient mean;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    std::size_t positives = 0;
    double precisions = 0;
    for (; end < rows.size() && rows[end].group == rows[first].group; ++end) {
      if (!rows[end].ranked.positive) continue;
      ++positives;
      if (end - first < cutoff)
        precisions += static_cast<double>(positives) / static_cast<double>(end - first + 1);
    }
    if (positives > 0)
      mean.add(lot_of(rows[first].group), precisions / static_cast<double>(std::min(positives, cutoff)));
  }
  return score_of({Metric::map, cutoff}, mean);
}

const Score* Scores::find(Metric metric) const {
  const auto found = std::ranges::find(metrics, metric, &Score::metric);
  return found == metrics.end() ? nullptr : &*found;
}

std::optional<double> Scores::operator[](Metric metric) const {
  if (metric == Metric::loss) return loss;
  const Score* score = find(metric);
  return score == nullptr ? std::nullopt : score->value;
}

bool Scores::beats(const Scores& other, Metric metric) const {
  const std::optional<double> ours = (*this)[metric];
  const std::optional<double> theirs = other[metric];
  if (!ours || !theirs) return loss < other.loss;
  return more_is_better(metric) ? *ours > *theirs : *ours < *theirs;
}

std::vector<Score> class_scores(std::span<const std::int32_t> labels,
                                std::span<const std::int32_t> predictions, std::size_t classes,
                                std::span<const Lot> lots) {
  LotQuotient correct;
  for (std::size_t row = 0; row < labels.size(); ++row)
    correct.add(lot_at(lots, row), labels[row] == predictions[row] ? 1 : 0);
  // With one label a row, micro F1 is the accuracy.
  return {score_of(Metric::accuracy, correct), macro_f1(labels, predictions, classes, lots),
          score_of(Metric::f1_micro, correct)};
}

Ranked ranked(std::int32_t label, std::span<const float> logits, std::size_t positive_class) {
  if (label > 1) return {std::numeric_limits<float>::max(), false};
  return {logits[positive_class] - logits[1 - positive_class],
          static_cast<std::size_t>(label) == positive_class};
}

std::vector<Score> two_class_scores(std::span<const std::int32_t> labels, std::span<const float> logits,
                                    std::size_t positive_class, std::span<const Lot> lots) {
  std::vector<Ranked> examples(labels.size());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    examples[row] = ranked(labels[row], logits.subspan(2 * row, 2), positive_class);
    examples[row].lot = lot_at(lots, row);
  }
  const std::array<Score, 2> scores = ranking_scores(examples);
  return {scores.begin(), scores.end()};
}

std::vector<Score> multi_label_scores(std::span<const float> targets, std::span<const float> logits,
                                      std::size_t columns, std::span<const Lot> lots) {
  std::vector<LotQuotient> counts(columns);
  std::array<std::vector<Score>, 3> each;
  each.fill(std::vector<Score>(columns));
  parallel_for(columns, [&](std::size_t column) {
    std::vector<Ranked> examples;
    for (std::size_t row = 0, at = column; at < targets.size(); ++row, at += columns) {
      if (targets[at] < 0) continue;
      const auto [logit, labelled, lot] =
          examples.emplace_back(Ranked{logits[at], targets[at] != 0, lot_at(lots, row)});
      counts[column].add(lot, labelled && logit > 0 ? 2 : 0, (labelled ? 1 : 0) + (logit > 0 ? 1 : 0));
    }
    const auto [auc, precision] = ranking_scores(examples);
    each[0][column] = score_of(Metric::f1_macro, counts[column]);
    each[1][column] = auc;
    each[2][column] = precision;
  });
  LotQuotient all;
  for (const LotQuotient& column : counts) all += column;
  return {score_of(Metric::f1_micro, all), mean_of(Metric::f1_macro, each[0], true),
          mean_of(Metric::auc, each[1]), mean_of(Metric::average_precision, each[2])};
}

std::vector<Score> regression_scores(std::span<const float> targets, std::span<const float> outputs,
                                     double deviation, std::span<const Lot> lots) {
  const auto rows = static_cast<double>(targets.size());
  const double mean = std::accumulate(targets.begin(), targets.end(), 0.0) / rows;
  LotQuotient squares;
  LotQuotient sizes;
  LotQuotient explained;
  for (std::size_t row = 0; row < targets.size(); ++row) {
    const double error = static_cast<double>(outputs[row]) - targets[row];
    const double spread = (targets[row] - mean) * (targets[row] - mean);
    const Lot lot = lot_at(lots, row);
    squares.add(lot, error * error);
    sizes.add(lot, std::abs(error) * deviation);
    explained.add(lot, spread - error * error, spread);
  }
  const double root = std::sqrt(squares.above() / rows);
  Score rmse = {Metric::rmse, root * deviation};
  rmse.influence.add(squares.influence(), root > 0 ? deviation / (2 * root) : 0);
  Score r2 = score_of(Metric::r2, explained);
  r2.influence.examples = rows;
  return {rmse, score_of(Metric::mae, sizes), r2};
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
