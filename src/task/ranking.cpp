#include "task/ranking.h"

#include <algorithm>
#include <cmath>
#include <functional>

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

}  // namespace gnntrain
