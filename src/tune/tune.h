// Finds the fastest `runtime` settings.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "experiment/experiment.h"

namespace gnntrain {

// A key that the search varies.
struct Knob {
  std::string key;                  // Within `runtime`.
  std::vector<std::string> values;  // As a config spells them. The search starts from the first.
  bool changes_rounding = false;
};

// A value for each knob.
using Settings = std::vector<std::string>;

// The seconds of a step, or none if the settings cannot run.
using Measure = std::function<std::optional<double>(const Settings&)>;

// A value replaces the best so far only if it is clearly faster twice, in turns with it, so noise changes
// little. Keys are tried again after a change, since one may hold another back.
Settings find_best(const std::vector<Knob>& knobs, const Measure& measure);

// The `runtime` keys that are worth trying for a run, and their values.
// Each starts from `auto`. `experiment` has been resolved with every one of them at `auto`.
std::vector<Knob> knobs_for(const Experiment& experiment, const Task& task, std::size_t cpus);

// Throws ConfigError for settings that rule each other out.
RuntimeConfig runtime_with(const std::vector<Knob>& knobs, const Settings& settings);

// Short, timed stretches of training that save nothing. Times are in seconds for one step.

// Each stage with the whole thread budget to itself.
struct Ceilings {
  std::optional<double> producers;  // None where one batch serves every step.
  double sample_share = 0;          // Of the producers' CPU time.
  std::optional<double> transfer;
  double compute = 0;
};

// `experiment` has been resolved for `backend`. Each sets up its own threads.
double time_step(const Experiment& experiment, const Task& task, Backend& backend);
Ceilings find_ceilings(const Experiment& experiment, const Task& task, Backend& backend);

}  // namespace gnntrain
