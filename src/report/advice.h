// What to change, and what it would gain.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report/cost_scaling.h"

namespace gnntrain {

struct Advice {
  // From the mildest up. `features` rounds the inputs and `training` changes what is learned.
  enum class Changes { nothing, rounding, features, training };

  std::vector<std::string> set;  // KEY=VALUE
  Changes changes = Changes::nothing;
  std::string why;
  Experiment experiment;  // With those settings.
  double speedup = 1;     // In examples a second.

  bool changes_results() const { return changes >= Changes::features; }
};

struct Situation {
  const Outcome& outcome;
  Experiment experiment;  // Resolved.
  ModelShape shape;
  bool halves = false;
  bool features_would_fit = false;  // On the GPU.
  bool has_bf16 = false;            // The processor that trains.
  std::function<StepPlan(const Experiment&)> plan;
};

// At most three: the mildest kind first, and within a kind the greatest gain.
std::vector<Advice> advise(const Situation& situation);

}  // namespace gnntrain
