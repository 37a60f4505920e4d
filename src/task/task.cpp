#include "task/task.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/number_text.h"
#include "config/suggest.h"
#include "io/cell_text.h"
#include "task/held_labels.h"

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

std::size_t usual_positive(const Task& task) {
  if (task.problem() != Problem::two_classes) return 1;
  const std::vector<double> counts = task.class_counts();
  if (counts.empty()) return 1;
  const std::string second = fold_name(task.dataset().classes[1]);
  const bool says_yes = second == "1" || second == "1.0" || second == "true" || second == "yes";
  if (says_yes && !task.ranking_metrics().empty()) return 1;
  return (says_yes ? 4 : 1) * counts[0] < counts[1] ? 0 : 1;
}

}  // namespace

TaskConfig resolved_config(const Task& examples) {
  TaskConfig task = examples.config();
  const Problem problem = examples.problem();
  if (!task.metric) task.metric = examples.usual_metric();
  check_metric(*task.metric, problem, "task.metric", task.origin.of("metric"));
  if (task.metric->cutoff > 0 && examples.count(Split::val) > 0 &&
      std::ranges::count(examples.ranking_metrics(), *task.metric) == 0) {
    const bool needs_groups = task.metric->kind == Metric::map;
    throw ConfigError(
        task.origin.of("metric"),
        needs_groups
            ? "map@K ranks the rows of each group, and there are none"
            : "recall@K and ndcg@K are not measured where some training links are later than held-out ones",
        needs_groups ? "set data.rows.group, or choose another metric"
                     : "set data.split.by to time, or choose another metric");
  }
  if (task.positive_class && problem != Problem::two_classes) {
    throw ConfigError(task.origin.of("positive_class"),
                      fmt::format("task.positive_class does not apply to {}", name_of(problem)), "remove it");
  }
  if (problem == Problem::two_classes)
    task.positive_class = examples.dataset().classes[positive_class(examples)];
  loss_weights(examples);
  return task;
}

std::size_t positive_class(const Task& examples) {
  const TaskConfig& task = examples.config();
  return task.positive_class
             ? find_class(task, "positive_class", *task.positive_class, examples.dataset().classes)
             : usual_positive(examples);
}

std::vector<float> loss_weights(const Task& examples) {
  const TaskConfig& task = examples.config();
  if (task.class_weights && task.class_weights->empty()) return {};
  const std::vector<double> counts = examples.class_counts();
  if (counts.empty()) return {};
  const Dataset& dataset = examples.dataset();
  const auto nodes = static_cast<double>(examples.count(Split::train));
  const bool are_flags = dataset.targets.kind == LabelKind::flags;
  std::vector<double> weights(counts.size(), 1);
  if (task.class_weights) {
    for (const auto& [name, weight] : *task.class_weights)
      weights[find_class(task, "class_weights", name, dataset.classes)] = weight;
  } else {
    for (std::size_t at = 0; at < counts.size(); ++at) {
      const double others = nodes - counts[at] - (are_flags ? count_missing(dataset, at) : 0);
      if (counts[at] > 0 && others > 0) weights[at] = (are_flags ? others : 1) / counts[at];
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

Metric Task::usual_metric() const {
  // Beyond this share for one class, or for a label's zeros, counting right answers hardly sees the rest.
  constexpr double kCommonShare = 0.7;
  if (config_.loss == Loss::mae) return Metric::mae;
  const Metric first = metrics_of(problem()).front();
  const std::vector<double> counts = class_counts();
  if (counts.empty() || count(Split::train) == 0) return first;
  const double largest = std::ranges::max(counts) / static_cast<double>(count(Split::train));
  if (problem() == Problem::multi_label) return 1 - largest > kCommonShare ? Metric::auc : first;
  if (largest <= kCommonShare) return first;
  if (problem() == Problem::two_classes) return Metric::auc;
  // Validation's loss has no class weights, and would work against them.
  return config_.class_weights && config_.class_weights->empty() ? Metric::loss : Metric::f1_macro;
}

Problem Task::problem() const {
  if (dataset_.targets.kind == LabelKind::flags) return Problem::multi_label;
  if (dataset_.targets.kind == LabelKind::number) return Problem::regression;
  return dataset_.classes.size() == 2 ? Problem::two_classes : Problem::many_classes;
}

std::optional<PointwiseError> Task::loss_error() const {
  if (problem() == Problem::multi_label) return PointwiseError::sigmoid;
  if (problem() != Problem::regression) return std::nullopt;
  return config_.loss == Loss::mae     ? PointwiseError::absolute
         : config_.loss == Loss::huber ? PointwiseError::huber
                                       : PointwiseError::squared;
}

DataCounts Task::counts() const {
  const bool is_number = problem() == Problem::regression;
  return {.nodes = dataset_.graph.node_count(),
          .edges = dataset_.graph.edge_count(),
          .features = dataset_.features[dataset_.labelled_type].width(),
          .classes = is_number ? std::nullopt : std::optional(dataset_.classes.size()),
          .train = count(Split::train),
          .val = count(Split::val),
          .test = count(Split::test),
          .labels = is_number ? "a number to predict"
                              : counted(dataset_.classes.size(),
                                        problem() == Problem::multi_label ? "label" : "class")};
}

ModelShape Task::shape() const { return shape_of(dataset_); }

Probe Task::probe(Predictor& /*predictor*/, Backend& /*strict*/, const DataConfig& /*data*/) const {
  throw ConfigError(fmt::format("--probe needs labelled nodes, and this model is for {}", config_.type),
                    "leave it out");
}

ModelShape shape_of(const Dataset& dataset) {
  ModelShape shape = {.relations = dataset.graph.relations(),
                      .target = dataset.labelled_type,
                      .outputs = dataset.classes.size()};
  for (const NodeType& type : dataset.graph.types()) {
    const NodeFeatures& features = dataset.features[shape.inputs.size()];
    shape.inputs.push_back(
        {type.name, type.count, features.dense.width, features.sparse.width, features.embedding});
  }
  for (const EdgeFeatures& edges : dataset.edge_features)
    shape.edges.push_back({edges.dense_width(), edges.values.sparse.width});
  return shape;
}

std::string prepare_graph(const TaskRequest& request) {
  const auto [dataset, entry, was_imported] = import_cached(request.data, request.check);
  if (entry.empty()) return {};
  return fmt::format("{} and {} are {} in {} ({}).\n", counted(dataset.graph.node_count(), "node"),
                     counted(dataset.graph.edge_count(), "edge"), was_imported ? "now" : "already",
                     entry.string(), bytes_text(std::filesystem::file_size(entry)));
}

}  // namespace gnntrain
