// What a run's folder says of how far its scores can be trusted.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "report/html/chart.h"
#include "report/html/field.h"

namespace gnntrain::html {

// A comparison's gain or an input's fall, by name.
struct NamedGain {
  std::string name;
  double value = 0;
  std::optional<double> low, high;
};

struct PeriodScore {
  std::string from, side;
  std::optional<double> examples, score;
};

struct Trust {
  std::string metric;  // That the gains are of.
  std::string naive_rule;
  std::vector<NamedGain> comparisons;
  std::optional<double> threshold;

  std::vector<std::string> classes;
  std::vector<std::vector<double>> confusion;
  std::vector<Point> curve;
  std::vector<Point> calibration;
  std::optional<double> calibration_error;
  std::vector<PeriodScore> periods;
  std::string metric_of_periods;

  std::string explained_metric;
  std::vector<NamedGain> columns, edge_types;
};

// Any of the files may be absent.
Trust read_trust(const Field& result, const Field& diagnostics, const Field& explanation);

}  // namespace gnntrain::html
