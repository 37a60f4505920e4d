// Intervals of 95% for scores, and for the difference between two on the same examples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "task/metrics/scores.h"

namespace gnntrain {

struct ScoreInterval {
  Metric metric;
  std::optional<ScoreRange> range;  // None if the score is undefined, or rests on under ten examples.
};

// For all but the loss and the calibration error.
std::vector<ScoreInterval> intervals_of(const Scores& scores, std::uint64_t seed);

struct Gain {
  double value = 0;  // Above 0 if the first is the better, also of two errors.
  std::optional<ScoreRange> range;

  bool is_sure() const { return range && range->low > 0; }
};

// None unless both have the metric.
std::optional<Gain> gain_of(const Scores& first, const Scores& second, Metric metric, std::uint64_t seed);

}  // namespace gnntrain
