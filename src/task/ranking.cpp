#include "task/ranking.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace gnntrain {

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

}  // namespace gnntrain
