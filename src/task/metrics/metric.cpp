#include "task/metrics/metric.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace gnntrain {

namespace {

constexpr std::array<std::string_view, 17> kNames = {
    "loss", "accuracy", "f1_macro", "f1_micro", "auc",   "average_precision", "rmse",   "mae", "r2",
    "mrr",  "hits@",    "recall@",  "map@",     "ndcg@", "precision",         "recall", "ece"};

}  // namespace

std::string name_of(Metric metric) {
  return std::string(kNames[metric.kind]) + (metric.cutoff > 0 ? std::to_string(metric.cutoff) : "");
}

std::optional<Metric> parse_metric(std::string_view name) {
  const std::string_view stem = name.substr(0, std::min(name.find('@'), name.size()) + 1);
  const auto found = std::ranges::find(kNames, stem);
  if (found == kNames.end()) return std::nullopt;
  Metric metric = static_cast<Metric::Kind>(found - kNames.begin());
  std::from_chars(name.data() + stem.size(), name.data() + name.size(), metric.cutoff);
  const bool is_whole =
      name_of(metric) == name && stem.ends_with('@') == (metric.cutoff > 0) && metric.cutoff <= kMostCutoff;
  return is_whole ? std::optional(metric) : std::nullopt;
}

std::string metric_names() {
  std::string names;
  for (const std::string_view name : std::span(kNames).first(Metric::precision))
    names += fmt::format("{}{}{}", names.empty() ? "" : ", ", name, name.ends_with('@') ? "K" : "");
  return names;
}

bool more_is_better(Metric metric) {
  return metric != Metric::loss && metric != Metric::rmse && metric != Metric::mae && metric != Metric::ece;
}

Metric ranking_metric(Metric picked, std::span<const Metric> measured) {
  if (picked.cutoff > 0 || picked == Metric::mrr) return picked;
  Metric found = Metric::mrr;
  for (const Metric metric : measured) found = metric.kind == Metric::recall ? metric : found;
  return found;
}

std::span<const Metric> metrics_of(Problem problem) {
  using enum Metric::Kind;
  static constexpr std::array<Metric, 5> kClasses = {accuracy, f1_macro, f1_micro, auc, average_precision};
  static constexpr std::array<Metric, 4> kMultiLabel = {f1_micro, f1_macro, auc, average_precision};
  static constexpr std::array<Metric, 3> kRegression = {rmse, mae, r2};
  static constexpr std::array<Metric, 3> kLinks = {auc, average_precision, mrr};
  switch (problem) {
    case Problem::two_classes:
      return kClasses;
    case Problem::multi_label:
      return kMultiLabel;
    case Problem::regression:
      return kRegression;
    case Problem::links:
      return kLinks;
    case Problem::ranking:
      return {};
    case Problem::many_classes:
      break;
  }
  return std::span(kClasses).first(3);
}

bool applies(Metric metric, Problem problem) {
  if (problem == Problem::ranking && (metric.kind == Metric::map || metric.kind == Metric::recall))
    return true;
  if (metric.kind == Metric::map) return problem == Problem::two_classes;
  if (metric.cutoff > 0) return problem == Problem::links;
  return metric == Metric::loss || std::ranges::count(metrics_of(problem), metric) > 0;
}

std::string_view name_of(Problem problem) {
  constexpr std::array<std::string_view, 6> kProblems = {"labels that do not have exactly two classes",
                                                         "two classes",
                                                         "multi-label classification",
                                                         "regression",
                                                         "link prediction",
                                                         "a ranking"};
  return kProblems[static_cast<std::size_t>(problem)];
}

std::string_view why_undefined(Problem problem) {
  return problem == Problem::links ? "no validation link has a negative"
                                   : "the validation labels do not vary";
}

void check_metric(Metric metric, Problem problem, std::string_view key, const Place& place) {
  if (applies(metric, problem)) return;
  std::string names;
  for (const Metric each : metrics_of(problem)) names += fmt::format("{}, ", name_of(each));
  if (problem == Problem::links) names += "hits@K, recall@K, ndcg@K, ";
  if (problem == Problem::ranking) names += "map@K, recall@K, ";
  throw ConfigError(
      place, fmt::format("{} names {}, which does not apply to {}", key, name_of(metric), name_of(problem)),
      fmt::format("use one of {}loss", names));
}

std::vector<Metric> in_reported_order(const std::set<Metric>& metrics) {
  std::vector<Metric> ordered;
  for (const Problem problem :
       {Problem::two_classes, Problem::multi_label, Problem::regression, Problem::links}) {
    if (!ordered.empty() || !metrics.contains(metrics_of(problem).front())) continue;
    std::ranges::copy_if(metrics_of(problem), std::back_inserter(ordered),
                         [&](Metric each) { return metrics.contains(each); });
  }
  std::ranges::copy_if(metrics, std::back_inserter(ordered), [](Metric each) { return each.cutoff > 0; });
  return ordered;
}

}  // namespace gnntrain
