#pragma once

#include <map>
#include <string>
#include <vector>

#include "sweep/grid.h"

namespace gnntrain {

struct SettingResults {
  Setting setting;
  std::vector<std::map<std::string, double>> runs;  // The numbers of each that finished.
  std::size_t failed = 0;
};

// A row for each setting, with the mean and the sample standard deviation of each score. A cell is empty
// where there are too few runs for it.
std::string summary_csv(const std::vector<Axis>& axes, const std::vector<SettingResults>& results);

// Whether a file that starts so is one.
bool is_summary(std::string_view start);

}  // namespace gnntrain
