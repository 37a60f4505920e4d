// The settings of a sweep, the runs of each, and their summary.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gnntrain {

// The settings of a sweep: every combination of some keys' values.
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

// The last axis changes fastest.
std::vector<Setting> all_settings(const std::vector<Axis>& axes);

// Runs this program again, with both its outputs added to `log`, and returns its exit status; 128 and the
// number if a signal ended it. A stop signal that this process notes is passed on, and so is its own death.
int run_child(std::vector<std::string> arguments, const std::filesystem::path& log);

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
