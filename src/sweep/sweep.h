// The settings of a sweep, the runs of each, and their summary.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "task/metrics/metric.h"

namespace gnntrain {

// A key of the grid, and its values.
struct Axis {
  std::string key;
  std::vector<std::string> values;
};

// Reads KEY=A,B. A comma within brackets, braces or quotes belongs to its value. Throws ConfigError.
std::vector<Axis> parse_axes(const std::vector<std::string>& words);

struct Setting {
  std::vector<std::string> values;  // One for each axis.
  std::vector<std::string> overrides;
  std::string folder;  // A name that these overrides alone have, and always have.
};

Setting setting_of(const std::vector<Axis>& axes, std::vector<std::string> values);

// The last axis changes fastest. Throws ConfigError for a range, or for too many.
std::vector<Setting> all_settings(const std::vector<Axis>& axes);

// LOW..HIGH, with both ends.
struct ValueRange {
  double low = 0;
  double high = 0;
  bool is_whole = false;
};

std::optional<ValueRange> range_of(const Axis& axis);

// Distinct ones, and so perhaps fewer than `count`. A larger count starts with the same. A range that spans a
// factor of ten is drawn from on a logarithmic scale.
std::vector<Setting> random_settings(const std::vector<Axis>& axes, std::size_t count, std::uint64_t seed);

// For train.pace: at each epoch, the median of earlier runs' best values so far. Empty for under three.
std::vector<double> pace_of(const std::vector<std::vector<double>>& curves);

// Runs this program again, with both its outputs added to `log`, and returns its exit status; 128 and the
// number if a signal ended it. A stop signal that this process notes is passed on, and so is its own death.
int run_child(std::vector<std::string> arguments, const std::filesystem::path& log);

struct SettingResults {
  Setting setting;
  std::vector<std::map<std::string, double>> runs;  // The numbers of each that finished.
  std::size_t failed = 0;
  bool fell_behind = false;
};

// A row for each setting, with the mean and the sample standard deviation of each score. A cell is empty
// where there are too few runs for it. `metric` comes first.
std::string summary_csv(const std::vector<Axis>& axes, const std::vector<SettingResults>& results,
                        Metric metric);

// Which setting is the best on validation, with its spread over the seeds. Empty if none has that score.
std::string best_setting_text(const std::vector<SettingResults>& results, Metric metric);

// Whether a file that starts so is one.
bool is_summary(std::string_view start);

}  // namespace gnntrain
