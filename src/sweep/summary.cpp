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

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double deviation_of(const std::vector<double>& values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

std::string mean_and_deviation(const std::vector<double>& values) {
  if (values.empty()) return ",";
  return fmt::format("{:.6g},{}", mean_of(values),
                     values.size() > 1 ? fmt::format("{:.6g}", deviation_of(values)) : "");
}

std::string heading(std::string_view column) { return fmt::format("{0}.mean,{0}.std", column); }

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

// The scores that only some tasks have. They come last.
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

std::string summary_csv(const std::vector<Axis>& axes, const std::vector<SettingResults>& results,
                        Metric metric) {
  const std::vector<std::string> first = {"val." + name_of(metric), "test." + name_of(metric)};
  std::vector<std::string> usual(kColumns.begin(), kColumns.end());
  std::vector<std::string> further = further_columns(results);
  for (const std::string& column : first) {
    std::erase(usual, column);
    std::erase(further, column);
  }
  const auto line = [&](const std::vector<std::string>& start, const std::string& counts,
                        const std::string& folder, const auto& cells_of) {
    std::vector<std::string> cells;
    std::ranges::transform(start, std::back_inserter(cells), cell);
    std::ranges::transform(first, std::back_inserter(cells), cells_of);
    cells.push_back(counts);
    std::ranges::transform(usual, std::back_inserter(cells), cells_of);
    cells.push_back(folder);
    std::ranges::transform(further, std::back_inserter(cells), cells_of);
    return fmt::format("{}\n", fmt::join(cells, ","));
  };
  std::vector<std::string> keys;
  for (const Axis& axis : axes) keys.push_back(axis.key);
  std::string text = line(keys, "runs,failed,stopped", "folder", heading);
  for (const SettingResults& result : results) {
    text += line(result.setting.values,
                 fmt::format("{},{},{:d}", result.runs.size(), result.failed, result.fell_behind),
                 result.setting.folder,
                 [&](const std::string& column) { return mean_and_deviation(values_of(result, column)); });
  }
  return text;
}

std::string best_setting_text(const std::vector<SettingResults>& results, Metric metric) {
  const double sign = more_is_better(metric) ? 1 : -1;
  const SettingResults* best = nullptr;
  std::vector<double> values;
  for (const SettingResults& result : results) {
    const std::vector<double> own = values_of(result, "val." + name_of(metric));
    if (own.empty() || (best != nullptr && sign * mean_of(own) <= sign * mean_of(values))) continue;
    best = &result;
    values = own;
  }
  if (best == nullptr) return {};
  return fmt::format("the best validation {} is {:.4g}{}, in {}", name_of(metric), mean_of(values),
                     values.size() > 1 ? fmt::format(", with a deviation of {:.2g} over {} seeds",
                                                     deviation_of(values), values.size())
                                       : ", from one seed",
                     best->setting.folder);
}

bool is_summary(std::string_view start) {
  const std::string_view header = start.substr(0, start.find('\n'));
  return header.find("runs,failed,") != header.npos && header.find(heading(kColumns[0])) != header.npos;
}

}  // namespace gnntrain
