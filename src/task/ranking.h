// How well scores put positives before negatives.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace gnntrain {

struct Ranked {
  float score = 0;
  bool positive = false;
};

struct RankingScores {
  double auc = 0;                // Tied scores share their average rank.
  double average_precision = 0;  // Tied scores pass a threshold together.
};

// Reorders `examples`. None unless there are both positives and negatives, and no score is NaN.
std::optional<RankingScores> ranking_scores(std::span<Ranked> examples);

struct GroupedRow {
  std::uint64_t group = 0;
  Ranked ranked;
};

// The mean, over the groups that have a positive, of the average precision within their first `cutoff` rows.
// Of tied rows the negatives come first. Reorders `rows`. None without a positive, or if a score is NaN.
std::optional<double> mean_average_precision(std::span<GroupedRow> rows, std::size_t cutoff);

}  // namespace gnntrain
