#include "task/metrics/intervals.h"

#include <algorithm>
#include <cmath>

namespace gnntrain {
namespace {

bool allows_interval(const Score& score) {
  constexpr double kFewestExamples = 10;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return score.value && !score.influence.pulls.empty() && score.influence.examples >= kFewestExamples &&
         std::ranges::all_of(score.influence.pulls, is_finite);
}

ScoreRange range_of(const Score& score, ScoreRange moves) {
  const double value = score.value.value();
  ScoreRange range = {value + moves.low, value + moves.high};
  if (score.metric != Metric::r2) range.low = std::max(range.low, 0.0);
  if (!more_is_better(score.metric)) return range;
  range.high = std::min(range.high, 1.0);
  if (score.metric == Metric::r2) return range;
  // No draw finds a miss among examples that have none. This is Clopper and Pearson's bound for that case.
  const double all_hit = std::pow(0.025, 1 / score.influence.examples);
  if (value == 1) range.low = all_hit;
  if (value == 0) range.high = 1 - all_hit;
  return range;
}

}  // namespace

std::vector<ScoreInterval> intervals_of(const Scores& scores, std::uint64_t seed) {
  std::vector<Influence> influences;
  for (const Score& score : scores.metrics) {
    if (allows_interval(score)) influences.push_back(score.influence);
  }
  const std::vector<ScoreRange> moves = bootstrap(influences, seed);
  std::vector<ScoreInterval> intervals;
  auto next = moves.begin();
  for (const Score& score : scores.metrics) {
    if (score.metric == Metric::ece) continue;
    intervals.push_back(
        {score.metric, allows_interval(score) ? std::optional(range_of(score, *next++)) : std::nullopt});
  }
  return intervals;
}

std::optional<Gain> gain_of(const Scores& first, const Scores& second, Metric metric, std::uint64_t seed) {
  const Score* ours = first.find(metric);
  const Score* theirs = second.find(metric);
  if (ours == nullptr || theirs == nullptr || !ours->value || !theirs->value) return std::nullopt;
  const double sign = more_is_better(metric) ? 1 : -1;
  Gain gain = {sign * (*ours->value - *theirs->value)};
  if (!allows_interval(*ours) || !allows_interval(*theirs)) return gain;
  Influence difference;
  difference.add(ours->influence, sign);
  difference.add(theirs->influence, -sign);
  const ScoreRange moves = bootstrap({&difference, 1}, seed)[0];
  gain.range = {gain.value + moves.low, gain.value + moves.high};
  return gain;
}

}  // namespace gnntrain
