// How a classifier's outputs become chances and a class: task.calibrate and task.threshold, as validation has
// settled them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "task/metrics/scores.h"
#include "task/task_config.h"

namespace gnntrain {

class Task;

struct Decision {
  std::string rule;                 // That of task.threshold, as ThresholdConfig::text has it.
  std::optional<double> threshold;  // The least chance at which the positive class is predicted.
  std::size_t positive = 1;
  // An output is multiplied by its scale, and its shift is added. Empty without calibration.
  std::vector<double> scales;
  std::vector<double> shifts;

  bool is_calibrated() const { return !scales.empty(); }
  bool is_plain() const { return !threshold && !is_calibrated(); }
  // Whether the task's config asks for this, or for nothing else that must be fitted.
  bool suffices_for(const Task& task) const;

  void calibrate(std::span<float> outputs) const;
  // Of a calibrated row of two outputs.
  double positive_chance(std::span<const float> row) const;
  // Of any calibrated row. Of equal outputs, the first class wins.
  std::size_t predicted(std::span<const float> row) const;
};

// Throws ConfigError if the labels or the split rule out what the config asks for.
void check_decision(const Task& task, bool evaluates);

// What the config asks for. Throws ConfigError unless `saved` suffices for that.
Decision decision_as_asked(const Task& task, Decision saved);

// On validation alone.
Decision fit_decision(const Task& task, const std::optional<Scores>& val);

// The scores that the decision gives. A threshold adds the precision and the recall, and calibration its
// error.
std::optional<Scores> decided(std::optional<Scores> scores, const Decision& decision);

}  // namespace gnntrain
