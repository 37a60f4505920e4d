// Whether a classifier's chances come true as often as they say, and how to make them.
#pragma once

#include <span>
#include <vector>

#include "task/decision.h"

namespace gnntrain {

// Sets the scales and shifts that give `val` the least loss. Two classes, and each of several labels, get
// Platt's scaling. More classes get one temperature, after the `class_weights` of training are undone.
void fit_calibration(const Scored& val, std::span<const float> class_weights, Decision& decision);

// The mean loss, as in validation.
double cross_entropy(const Scored& scored);

// The chances that fall in one tenth.
struct CalibrationBin {
  double count = 0;
  double chance = 0;  // Their mean.
  double share = 0;   // That came true.
};

// Those that are not empty: of the positive class, of every label, or of the predicted one of many classes.
std::vector<CalibrationBin> calibration_bins(const Scored& scored);

// The mean distance between chance and share.
double calibration_error(std::span<const CalibrationBin> bins);

}  // namespace gnntrain
