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

enum class TaskType {
  node_classification,
  node_regression,
  link_prediction,
  row_classification,
  row_regression
};
enum class NegativeSampling { uniform, degree, batch };
enum class LinkLoss { bce, softmax };

// The keys that only link prediction has.
struct LinkSettings {
  std::uint64_t negatives = 1;
  NegativeSampling negative_sampling = NegativeSampling::uniform;
  LinkLoss loss = LinkLoss::bce;
  std::uint64_t eval_negatives = 100;
  std::vector<std::uint64_t> cutoffs = {10, 20};
  std::optional<std::uint64_t> recall_sources = 5000;
};

struct TaskConfig {
  using Weights = std::vector<std::pair<std::string, double>>;

  TaskType type = TaskType::node_classification;
  std::optional<std::string> target;
  std::optional<Metric> metric;  // Chosen once the labels are known.
  std::optional<std::string> positive_class;
  std::optional<Weights> class_weights = Weights();  // None stands for `balanced`.
  bool log_labels = false;
  LinkSettings links;
  config::Origin origin;

  void describe(config::Section& section);
  bool is_on_rows() const { return type == TaskType::row_classification || type == TaskType::row_regression; }
  bool regresses() const { return type == TaskType::node_regression || type == TaskType::row_regression; }
  // The K of each map@K that is reported for rows in groups: 12, and that of `metric`.
  std::vector<std::uint64_t> map_cutoffs() const;
};

// After reading. Throws ConfigError for settings that contradict each other.
void settle(TaskConfig& task);

}  // namespace gnntrain
