#pragma once

#include <optional>

#include "nn/parameters.h"
#include "nn/rate_schedule.h"

namespace gnntrain {

class Optimizer {
 public:
  // `settings` gives the type and the rates, with the schedule's peak as the learning rate. The parameters
  // must be initialised, and must outlive it.
  Optimizer(Backend& backend, Parameters& parameters, const OptimizerStep& settings,
            const RateSchedule& schedule = {}, std::optional<double> clip_norm = {});

  // Updates every weight from its gradient, which is clipped in place.
  void step();

  // `step` counts from 1.
  double rate_at(std::uint64_t step) const { return schedule_.rate_at(step, peak_rate_); }

  // The second are empty for SGD.
  const DeviceArray<float>& first_moments() const { return first_moments_; }
  const DeviceArray<float>& second_moments() const { return second_moments_; }
  // As they were after `steps` steps.
  void restore(std::uint64_t steps, std::span<const float> first, std::span<const float> second);

 private:
  Backend* backend_;
  DeviceArray<float> first_moments_;
  DeviceArray<float> second_moments_;
  OptimizerStep next_;
  RateSchedule schedule_;
  double peak_rate_;
  std::optional<ClipGradients> clip_;
};

}  // namespace gnntrain
