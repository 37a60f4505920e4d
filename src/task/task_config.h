#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/needs.h"
#include "config/origin.h"
#include "task/metrics/metric.h"

namespace gnntrain {

namespace config {
class Section;
}

enum class NegativeSampling { uniform, degree, batch };
enum class LinkLoss { bce, softmax };
enum class Loss { bce, softmax, mse, mae, huber };

// The keys that only link prediction has.
struct LinkSettings {
  std::uint64_t negatives = 1;
  NegativeSampling negative_sampling = NegativeSampling::uniform;
  LinkLoss loss = LinkLoss::bce;  // No key: it follows from TaskConfig::loss.
  std::uint64_t eval_negatives = 100;
  std::vector<std::uint64_t> cutoffs = {10, 20};
  std::optional<std::uint64_t> recall_sources = 5000;
  bool repeats = false;
  bool are_negatives_settled = false;  // No key: a run that goes on has the negatives that it began with.
};

// Ascending, each once, and with that of the metric if it has one.
std::vector<std::uint64_t> with_cutoff_of(std::optional<Metric> metric, std::vector<std::uint64_t> cutoffs);

// Exactly one is set.
struct ThresholdConfig {
  std::optional<std::string> at;  // A number, or `best_f1`.
  std::optional<double> precision;
  std::optional<double> recall;

  void describe(config::Section& section);

  std::optional<double> number() const;
  // Such as "0.3", "best_f1" or "precision 0.9".
  std::string text() const;
};

struct TaskKind;

struct TaskConfig {
  using Weights = std::vector<std::pair<std::string, double>>;

  std::string type = "node_classification";
  std::optional<std::string> target;
  std::optional<Metric> metric;  // Chosen once the labels are known.
  std::optional<std::string> positive_class;
  std::optional<Weights> class_weights = Weights();  // None stands for `balanced`.
  bool log_labels = false;
  LinkSettings links;
  config::Origin origin;
  Loss loss = Loss::bce;
  std::optional<std::uint64_t> candidates;  // Chosen once the data are known.
  const TaskKind* kind = nullptr;  // No key: where several have this type, the one that serves the data.

  std::optional<ThresholdConfig> threshold;
  bool calibrate = false;

  void describe(config::Section& section);
  bool is_fitted_on_validation() const { return calibrate || (threshold && !threshold->number()); }

  // Whether `type` meets a need that depends on the task alone.
  bool meets(config::Need need) const;
};

struct DataConfig;
struct ModelConfig;

// After reading. Fills in the defaults that follow from the task, and throws ConfigError for settings that do
// not fit it.
void configure_task(TaskConfig& task, DataConfig& data, ModelConfig& model);

}  // namespace gnntrain
