#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "sweep/sweep.h"
#include "table/table_writer.h"
#include "task/metrics/metric.h"

namespace gnntrain {
namespace {

constexpr std::array kColumns = {"val.loss",   "val.accuracy",  "val.f1_macro",
                                 "test.loss",  "test.accuracy", "test.f1_macro",
                                 "train.loss", "best_epoch",    "seconds.total"};

std::string cell(const std::string& text) {
  std::string quoted;
  add_cell(text, Formulas::defused, quoted);
  return quoted;
}

std::string mean_and_deviation(const std::vector<double>& values) {
  if (values.empty()) return ",";
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return fmt::format("{:.6g},{}", mean,
                     values.size() > 1 ? fmt::format("{:.6g}", std::sqrt(squares / (count - 1))) : "");
}

std::string heading(std::string_view column) { return fmt::format(",{0}.mean,{0}.std", column); }

std::vector<double> values_of(const SettingResults& result, const std::string& column) {
  std::vector<double> values;
  for (const std::map<std::string, double>& run : result.runs) {
    if (run.contains(column)) values.push_back(run.at(column));
  }
  return values;
}

std::set<Metric> metrics_in(const std::vector<SettingResults>& results) {
  std::set<Metric> metrics;
  for (const SettingResults& result : results) {
    for (const std::map<std::string, double>& run : result.runs) {
      for (const auto& [name, value] : run) {
        if (const std::optional<Metric> metric = parse_metric(name.substr(name.find('.') + 1)))
          metrics.insert(*metric);
      }
    }
  }
  return metrics;
}

// The scores that only some tasks have. They come last, so that the other columns have the same place in
// every file.
std::vector<std::string> further_columns(const std::vector<SettingResults>& results) {
  const auto measured = [&](const std::string& column) {
    return std::ranges::any_of(results,
                               [&](const SettingResults& each) { return !values_of(each, column).empty(); });
  };
  std::vector<std::string> columns;
  for (const char* split : {"val", "test"}) {
    for (const Metric metric : metrics_in(results)) {
      if (metric == Metric::f1_micro && measured(fmt::format("{}.accuracy", split))) continue;
      const std::string column = fmt::format("{}.{}", split, name_of(metric));
      if (std::ranges::count(kColumns, column) == 0 && measured(column)) columns.push_back(column);
    }
  }
  return columns;
}

}  // namespace

std::string summary_csv(const std::vector<Axis>& axes, const std::vector<SettingResults>& results) {
  const std::vector<std::string> further = further_columns(results);
  std::string text;
  for (const Axis& axis : axes) text += cell(axis.key) + ',';
  text += "runs,failed";
  for (const char* column : kColumns) text += heading(column);
  text += ",folder";
  for (const std::string& column : further) text += heading(column);
  text += '\n';
  for (const SettingResults& result : results) {
    for (const std::string& value : result.setting.values) text += cell(value) + ',';
    text += fmt::format("{},{}", result.runs.size(), result.failed);
    for (const char* column : kColumns) text += ',' + mean_and_deviation(values_of(result, column));
    text += ',' + result.setting.folder;
    for (const std::string& column : further) text += ',' + mean_and_deviation(values_of(result, column));
    text += '\n';
  }
  return text;
}

bool is_summary(std::string_view start) {
  return start.substr(0, start.find('\n')).find("runs,failed" + heading(kColumns[0])) != start.npos;
}

}  // namespace gnntrain
