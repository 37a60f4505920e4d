#include "task/metric.h"

#include <algorithm>

namespace gnntrain {

std::string_view name_of(Metric metric) {
  constexpr std::array<std::string_view, kAllMetrics.size()> kNames = {
      "loss", "accuracy", "f1_macro", "f1_micro", "auc", "average_precision", "rmse", "mae", "r2"};
  return kNames[static_cast<std::size_t>(metric)];
}

bool more_is_better(Metric metric) {
  return metric != Metric::loss && metric != Metric::rmse && metric != Metric::mae;
}

std::span<const Metric> metrics_of(Problem problem) {
  using enum Metric;
  static constexpr std::array kClasses = {accuracy, f1_macro, f1_micro, auc, average_precision};
  static constexpr std::array kMultiLabel = {f1_micro, f1_macro, auc, average_precision};
  static constexpr std::array kRegression = {rmse, mae, r2};
  switch (problem) {
    case Problem::two_classes:
      return kClasses;
    case Problem::multi_label:
      return kMultiLabel;
    case Problem::regression:
      return kRegression;
    case Problem::many_classes:
      break;
  }
  return std::span(kClasses).first(3);
}

bool applies(Metric metric, Problem problem) {
  return metric == Metric::loss || std::ranges::count(metrics_of(problem), metric) > 0;
}

std::string_view name_of(Problem problem) {
  constexpr std::array<std::string_view, 4> kNames = {"labels that do not have exactly two classes",
                                                      "two classes", "multi-label classification",
                                                      "regression"};
  return kNames[static_cast<std::size_t>(problem)];
}

}  // namespace gnntrain
