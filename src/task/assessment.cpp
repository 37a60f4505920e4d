#include "task/assessment.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace gnntrain {
namespace {

void compare_with(const std::string& key, const Baseline& other, bool is_model, Assessment& assessment) {
  const std::optional<Scores>& ours = assessment.judged();
  const std::optional<Scores>& theirs = assessment.test ? other.test : other.val;
  if (!ours || !theirs) return;
  if (const std::optional<Gain> gain = gain_of(*ours, *theirs, assessment.metric, assessment.seed))
    assessment.comparisons.push_back(
        {key, other.name, (*theirs)[assessment.metric].value(), *gain, is_model});
}

}  // namespace

bool Drift::is_large() const {
  if (!then || !now || !then->range || !now->range) return false;
  const double share = then->value > 0 ? 0.5 : 1;
  return share * then->value - now->value >
         std::hypot(share * (then->value - then->range->low), now->range->high - now->value);
}

std::optional<Gain> Assessment::lead_over_naive(Metric by) const {
  const auto naive = std::ranges::find(baselines.rules, true, &Baseline::is_naive);
  if (naive == baselines.rules.end()) return std::nullopt;
  const std::optional<Scores>& ours = judged();
  const std::optional<Scores>& theirs = test ? naive->test : naive->val;
  return ours && theirs ? gain_of(*ours, *theirs, by, seed) : std::nullopt;
}

void Assessment::add_rival(const std::string& key, Baseline rival) {
  compare_with(key, baselines.rules.emplace_back(std::move(rival)), true, *this);
}

Metric metric_to_compare(Metric picked, Problem problem, const Scores& scores) {
  std::vector<Metric> measured;
  for (const Score& score : scores.metrics) {
    if (score.value) measured.push_back(score.metric);
  }
  if (problem == Problem::links) return ranking_metric(picked, measured);
  for (const Metric metric : {picked, {Metric::auc}, {Metric::f1_macro}}) {
    if (std::ranges::count(measured, metric) > 0) return metric;
  }
  return measured.empty() ? picked : measured.front();
}

Assessment assess(const Task& task, Metric picked, const std::optional<Scores>& val,
                  const std::optional<Scores>& test, const Decision& decision) {
  Assessment assessment = {.val = decided(val, decision),
                           .test = decided(test, decision),
                           .decision = decision,
                           .metric = picked,
                           .seed = task.seed()};
  if (task.problem() == Problem::two_classes)
    assessment.positive_class = task.dataset().classes[decision.positive];
  if (const std::optional<Scores>& scores = assessment.judged())
    assessment.metric = metric_to_compare(picked, task.problem(), *scores);
  if (assessment.test) assessment.intervals = intervals_of(*assessment.test, task.seed());
  assessment.baselines = task.baselines(val ? &*val : nullptr, test ? &*test : nullptr, assessment.metric);
  if (task.dataset().encoding.scale.log)
    assessment.baselines.text += "The scores are those of the label's natural logarithm.\n";
  for (const Baseline& rule : assessment.baselines.rules)
    compare_with(rule.is_naive ? "naive" : rule.name, rule, false, assessment);
  return assessment;
}

void warn_if_naive_suffices(const Assessment& assessment) {
  const auto naive = std::ranges::find(assessment.comparisons, "naive", &ScoreComparison::key);
  if (naive == assessment.comparisons.end() || naive->gain.is_sure()) return;
  if (naive->gain.value > 0 && !naive->gain.range) return;
  spdlog::warn("the model does not beat the naive rule, {}{}: its {} is {}, against {}", naive->name,
               naive->gain.value > 0 ? ", by more than noise" : "", name_of(assessment.metric),
               figure_text(assessment.judged().value()[assessment.metric]), figure_text(naive->theirs));
}

}  // namespace gnntrain
