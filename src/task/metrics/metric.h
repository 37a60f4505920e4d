// The figures that score a model, and which of them apply to which labels.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace gnntrain {

struct Metric {
  enum Kind {
    loss,
    accuracy,
    f1_macro,
    f1_micro,
    auc,
    average_precision,
    rmse,
    mae,
    r2,
    mrr,
    hits,
    recall,
    map,
    ndcg,
    // These three come of a Decision, and so pick no epoch.
    precision,
    sensitivity,  // Spelled `recall`.
    ece
  };

  constexpr Metric(Kind which = loss, std::uint64_t k = 0) : kind(which), cutoff(k) {}
  auto operator<=>(const Metric&) const = default;

  bool is_of_decision() const { return kind >= precision; }

  Kind kind;
  std::uint64_t cutoff;  // The K of hits@K, recall@K, map@K and ndcg@K.
};

inline constexpr std::uint64_t kMostCutoff = 1'000'000;

// As configs and results spell it.
std::string name_of(Metric metric);
std::optional<Metric> parse_metric(std::string_view name);
// The spellings of all that can pick an epoch, for a message.
std::string metric_names();
bool more_is_better(Metric metric);

// The one that says best how links are ranked: `picked` if it ranks, or else the last recall of those that
// are `measured`, or else the MRR.
Metric ranking_metric(Metric picked, std::span<const Metric> measured);

// What a task's labels turn out to be.
enum class Problem { many_classes, two_classes, multi_label, regression, links, ranking };

// Those that are reported beside the loss, in order. Those with a cutoff follow them.
std::span<const Metric> metrics_of(Problem problem);
bool applies(Metric metric, Problem problem);

// Completes the sentence "it does not apply to ...".
std::string_view name_of(Problem problem);

// Why validation may leave one of its metrics undefined.
std::string_view why_undefined(Problem problem);

// Throws ConfigError unless it applies. `key` is the setting that names the metric.
void check_metric(Metric metric, Problem problem, std::string_view key, const Place& place);
// Those of one problem, without the loss.
std::vector<Metric> in_reported_order(const std::set<Metric>& metrics);

}  // namespace gnntrain
