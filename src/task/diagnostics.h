// Where a model goes wrong, for the report's pictures. A part that does not apply is empty.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "task/assessment.h"
#include "task/calibration.h"

namespace gnntrain {

struct Period {
  std::string from;  // The time of its first example.
  Split side = Split::test;
  std::size_t examples = 0;
  std::optional<double> score;
};

struct Diagnostics {
  // The commonest classes, and then perhaps one for all others.
  std::vector<std::string> classes;
  std::vector<std::vector<std::size_t>> confusion;  // [label][prediction]
  std::vector<std::array<double, 2>> curve;         // The recall and the precision, as the threshold falls.
  std::vector<CalibrationBin> calibration;
  std::vector<Period> periods;  // Of validation and the test.
  Metric metric;                // Of those: the assessment's, where that can be told for each period.
};

Diagnostics diagnose(const Task& task, const Assessment& assessment);

}  // namespace gnntrain
