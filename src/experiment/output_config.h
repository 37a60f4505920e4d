#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/origin.h"
#include "config/spelled.h"
#include "task/metrics/metric.h"

namespace gnntrain {

namespace config {
class Section;
}

// As in ">= 0.8", or "> baselines.naive.test.auc".
struct Bound {
  bool from_below = true;
  bool inclusive = true;
  double limit = 0;
  std::string field;  // Of the result, if that is to give the limit.

  bool admits(double value) const {
    return value == limit ? inclusive : from_below ? value > limit : value < limit;
  }
};

struct OutputConfig {
  std::optional<std::filesystem::path> dir;
  std::optional<Interval> checkpoint_every = Interval{600};
  std::vector<std::pair<std::string, std::string>> require;  // A score, and the text of a Bound.
  bool tensorboard = false;
  config::Origin origin;

  void describe(config::Section& section);
};

// Whether either side of a requirement has this as a part of its name, such as `no_graph`.
bool names_part(const std::pair<std::string, std::string>& requirement, std::string_view part);

std::optional<Bound> parse_bound(std::string_view text);

// Throws ConfigError for a requirement that no run could be held to.
void validate(const OutputConfig& output, bool evaluates);
// Throws ConfigError for one that these labels do not give. Of the metrics with a cutoff, those are
// `measured`.
void validate(const OutputConfig& output, Problem problem, const std::vector<Metric>& measured);

}  // namespace gnntrain
