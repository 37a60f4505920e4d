#pragma once

#include <cmath>
#include <cstddef>

#include "doctor/numbers.h"

namespace gnntrain::testing {

// Pearson's statistic must lie below the point that a fair source passes once in 30,000 times, by Wilson and
// Hilferty's approximation.
template <class Counts, class ChanceOf>
bool fits_chances(const Counts& counts, std::size_t outcomes, const ChanceOf& chance_of) {
  double total = 0;
  for (const auto& [outcome, count] : counts) total += count;
  double statistic = 0;
  for (const auto& [outcome, count] : counts)
    statistic += std::pow(count - total * chance_of(outcome), 2) / (total * chance_of(outcome));
  const auto freedom = static_cast<double>(outcomes - 1);
  const double variance = 2 / (9 * freedom);
  return counts.size() == outcomes &&
         statistic < freedom * std::pow(1 - variance + 4 * std::sqrt(variance), 3);
}

template <class Counts>
bool fits_equal_chances(const Counts& counts, std::size_t outcomes) {
  return fits_chances(counts, outcomes, [&](const auto&) { return 1 / static_cast<double>(outcomes); });
}

}  // namespace gnntrain::testing
