// The metrics, as scikit-learn defines them, from labels and outputs on the host. Every function needs at
// least one row. `lots` are as lot_at takes them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "task/metrics/influence.h"
#include "task/metrics/metric.h"

namespace gnntrain {

// How well scores put positives before negatives.

struct Ranked {
  float score = 0;
  bool positive = false;
  Lot lot = 0;
};

struct Score {
  Metric metric = Metric::loss;
  std::optional<double> value;  // None where the labels leave it undefined, as one class does the AUC.
  Influence influence;
};

Score score_of(Metric metric, const LotQuotient& quotient);

// The AUC, where tied scores share their average rank, and the average precision, where they pass a threshold
// together. Reorders `examples`. They are undefined unless there are both positives and negatives, and no
// score is NaN.
std::array<Score, 2> ranking_scores(std::span<Ranked> examples);

struct GroupedRow {
  std::uint64_t group = 0;
  Ranked ranked;
};

// The mean, over the groups that have a positive, of the average precision within their first `cutoff` rows.
// Of tied rows the negatives come first. Reorders `rows`. None without a positive, or if a score is NaN.
Score mean_average_precision(std::span<GroupedRow> rows, std::size_t cutoff);

struct Scored;

// Of a metric that is a mean over the examples, each one's value and time.
struct TimedFigures {
  Metric metric;
  std::vector<std::int64_t> times;
  std::vector<float> values;
};

struct Scores {
  double loss = 0;
  std::vector<Score> metrics;  // Those that apply, in the order of `metrics_of`.
  std::shared_ptr<const Scored>
      scored;  // Where the examples have labels, and the scores are no checkpoint's.
  std::shared_ptr<const TimedFigures> timed;  // Likewise where they have times, but no labels.

  const Score* find(Metric metric) const;
  std::optional<double> operator[](Metric metric) const;

  // The loss decides where the metric is undefined.
  bool beats(const Scores& other, Metric metric) const;
};

// Macro F1 is the mean over the classes that are among the labels or the predictions. A label may lie beyond
// `classes`, for one that the model lacks.
std::vector<Score> class_scores(std::span<const std::int32_t> labels,
                                std::span<const std::int32_t> predictions, std::size_t classes,
                                std::span<const Lot> lots = {});

// A row of two classes. One of neither class is wrong at every threshold.
Ranked ranked(std::int32_t label, std::span<const float> logits, std::size_t positive_class);

// What two classes add to those. `logits` has two values a row.
std::vector<Score> two_class_scores(std::span<const std::int32_t> labels, std::span<const float> logits,
                                    std::size_t positive_class, std::span<const Lot> lots = {});

// Both have `columns` values a row, and a label is predicted where its logit is above 0. Macro F1 is the
// mean over all columns; AUC and average precision are means over the columns that have both a 0 and a 1.
std::vector<Score> multi_label_scores(std::span<const float> targets, std::span<const float> logits,
                                      std::size_t columns, std::span<const Lot> lots = {});

// The errors are multiplied by `deviation`, which undoes a standardisation of both.
std::vector<Score> regression_scores(std::span<const float> targets, std::span<const float> outputs,
                                     double deviation, std::span<const Lot> lots = {});

// The sigmoid, in the precision of its argument.
template <std::floating_point Number>
Number chance_of(Number logit) {
  return 1 / (1 + std::exp(-logit));
}

inline double soft_plus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

// For people to read. A row is empty without scores.
std::string figure_text(std::optional<double> score);
std::string scores_heading(const Scores& scores);
std::string scores_row(std::string_view name, const std::optional<Scores>& scores);

}  // namespace gnntrain
