#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace gnntrain {

enum class RateDecay { constant, cosine, linear };

// The learning rate rises in a line to its peak at the last step of the warm-up. It decays from there, and
// would reach `lowest` one step after the last.
struct RateSchedule {
  RateDecay decay = RateDecay::constant;
  std::uint64_t warm_up_steps = 0;
  std::uint64_t steps = 0;  // Of the whole run.
  double lowest = 0;

  // `step` counts from 1.
  double rate_at(std::uint64_t step, double peak) const {
    if (step <= warm_up_steps) return peak * static_cast<double>(step) / static_cast<double>(warm_up_steps);
    if (decay == RateDecay::constant || steps <= warm_up_steps) return peak;
    const double done = static_cast<double>(std::min(step, steps) - 1 - warm_up_steps) /
                        static_cast<double>(steps - warm_up_steps);
    const double left = decay == RateDecay::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
    return lowest + (peak - lowest) * left;
  }
};

}  // namespace gnntrain
