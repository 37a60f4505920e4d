// How well scores put positives before negatives.
#pragma once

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

}  // namespace gnntrain
