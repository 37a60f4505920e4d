#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/origin.h"
#include "task/metric.h"

namespace gnntrain {

namespace config {
class Section;
}

enum class TaskType { node_classification, node_regression };

struct TaskConfig {
  using Weights = std::vector<std::pair<std::string, double>>;

  TaskType type = TaskType::node_classification;
  std::optional<std::string> target;
  std::optional<Metric> metric;  // Chosen once the labels are known.
  std::optional<std::string> positive_class;
  std::optional<Weights> class_weights = Weights();  // None stands for `balanced`.
  bool log_labels = false;
  config::Origin origin;

  void describe(config::Section& section);
};

// After reading. Throws ConfigError for settings that contradict each other.
void settle(TaskConfig& task);

}  // namespace gnntrain
