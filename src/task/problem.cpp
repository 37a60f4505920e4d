#include "task/problem.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/suggest.h"
#include "dataset/rows/rows.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

std::size_t find_class(const TaskConfig& task, std::string_view key, const std::string& name,
                       const std::vector<std::string>& classes) {
  const auto found = std::ranges::find(classes, name);
  if (found != classes.end()) return static_cast<std::size_t>(found - classes.begin());
  const std::optional<std::string> near = config::nearest(name, classes);
  throw ConfigError(task.origin.of(key),
                    fmt::format("task.{} names `{}`, which is no class of the labels", key, name),
                    near ? fmt::format("did you mean {}?", *near)
                         : fmt::format("spell it as the data do, such as `{}`", classes.back()));
}

// How many training nodes have each class, or each of several labels.
std::vector<double> training_counts(const Dataset& dataset) {
  if (dataset.rows) return dataset.rows->survey.class_counts;
  if (dataset.labels.empty()) return {};
  std::vector<double> counts(dataset.classes.size());
  for (const NodeId node : dataset.split.train) {
    if (dataset.targets.kind == LabelKind::flags) {
      for (std::size_t at = 0; at < counts.size(); ++at)
        counts[at] += dataset.targets.flags[node * counts.size() + at];
    } else {
      ++counts[static_cast<std::size_t>(dataset.labels[node])];
    }
  }
  return counts;
}

// Beyond this share for one class, or for a label's zeros, counting right answers hardly sees the rest.
constexpr double kCommonShare = 0.7;

Metric usual_metric(const TaskConfig& task, const Dataset& dataset) {
  const Problem problem = problem_of(dataset);
  const Metric first = metrics_of(problem).front();
  if (dataset.rows && problem == Problem::two_classes) return Metric::auc;
  if (problem == Problem::regression || problem == Problem::links || dataset.examples(Side::train) == 0)
    return first;
  const std::vector<double> counts = training_counts(dataset);
  const double largest =
      counts.empty() ? 0 : std::ranges::max(counts) / static_cast<double>(dataset.examples(Side::train));
  if (problem == Problem::multi_label) return 1 - largest > kCommonShare ? Metric::auc : first;
  if (largest <= kCommonShare) return first;
  if (problem == Problem::two_classes) return Metric::auc;
  // Validation's loss has no class weights, and would work against them.
  return task.class_weights && task.class_weights->empty() ? Metric::loss : Metric::f1_macro;
}

std::size_t usual_positive(const Dataset& dataset) {
  if (problem_of(dataset) != Problem::two_classes) return 1;
  const std::vector<double> counts = training_counts(dataset);
  if (counts.empty()) return 1;
  const std::string second = fold_name(dataset.classes[1]);
  const bool says_yes = second == "1" || second == "1.0" || second == "true" || second == "yes";
  if (says_yes && has_groups(dataset)) return 1;
  return (says_yes ? 4 : 1) * counts[0] < counts[1] ? 0 : 1;
}

}  // namespace

Problem problem_of(const Dataset& dataset) {
  if (dataset.links) return Problem::links;
  if (dataset.targets.kind == LabelKind::flags) return Problem::multi_label;
  if (dataset.targets.kind == LabelKind::number) return Problem::regression;
  return dataset.classes.size() == 2 ? Problem::two_classes : Problem::many_classes;
}

bool has_groups(const Dataset& dataset) {
  return dataset.rows && dataset.rows->source.config().group && problem_of(dataset) == Problem::two_classes;
}

void resolve(TaskConfig& task, const Dataset& dataset) {
  const Problem problem = problem_of(dataset);
  if (!task.metric) task.metric = usual_metric(task, dataset);
  check_metric(*task.metric, problem, "task.metric", task.origin.of("metric"));
  if (task.metric->kind == Metric::map && !has_groups(dataset)) {
    throw ConfigError(task.origin.of("metric"), "map@K ranks the rows of each group, and there are none",
                      "set data.rows.group, or choose another metric");
  }
  if (task.positive_class && problem != Problem::two_classes) {
    throw ConfigError(task.origin.of("positive_class"),
                      fmt::format("task.positive_class does not apply to {}", name_of(problem)), "remove it");
  }
  if (problem == Problem::two_classes) task.positive_class = dataset.classes[positive_class(task, dataset)];
  loss_weights(task, dataset);
}

void check_metric(Metric metric, Problem problem, std::string_view key, const Place& place) {
  if (applies(metric, problem)) return;
  std::string names;
  for (const Metric each : metrics_of(problem)) names += fmt::format("{}, ", name_of(each));
  if (problem == Problem::links) names += "hits@K, recall@K, ";
  throw ConfigError(
      place, fmt::format("{} names {}, which does not apply to {}", key, name_of(metric), name_of(problem)),
      fmt::format("use one of {}loss", names));
}

std::size_t positive_class(const TaskConfig& task, const Dataset& dataset) {
  return task.positive_class ? find_class(task, "positive_class", *task.positive_class, dataset.classes)
                             : usual_positive(dataset);
}

std::vector<float> loss_weights(const TaskConfig& task, const Dataset& dataset) {
  if ((dataset.rows ? dataset.rows->survey.class_counts.empty() : dataset.labels.empty()) ||
      (task.class_weights && task.class_weights->empty()))
    return {};
  const std::vector<double> counts = training_counts(dataset);
  const auto nodes = static_cast<double>(dataset.examples(Side::train));
  const bool are_flags = dataset.targets.kind == LabelKind::flags;
  std::vector<double> weights(counts.size(), 1);
  if (task.class_weights) {
    for (const auto& [name, weight] : *task.class_weights)
      weights[find_class(task, "class_weights", name, dataset.classes)] = weight;
  } else {
    for (std::size_t at = 0; at < counts.size(); ++at) {
      if (counts[at] > 0 && counts[at] < nodes)
        weights[at] = (are_flags ? nodes - counts[at] : 1) / counts[at];
    }
  }
  if (are_flags || nodes == 0) return {weights.begin(), weights.end()};
  double mean = 0;
  for (std::size_t at = 0; at < counts.size(); ++at) mean += weights[at] * counts[at] / nodes;
  if (mean == 0) {
    throw ConfigError(task.origin.of("class_weights"),
                      "task.class_weights gives every training node a weight of 0",
                      "raise the weight of a class that they have");
  }
  for (double& weight : weights) weight /= mean;
  return {weights.begin(), weights.end()};
}

}  // namespace gnntrain
