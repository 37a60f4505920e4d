#include "task/decision.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "task/calibration.h"
#include "task/label_scores.h"

namespace gnntrain {
namespace {

std::string rule_of(const TaskConfig& task) { return task.threshold ? task.threshold->text() : ""; }

void check_threshold(const Task& task) {
  if (task.config().threshold && task.problem() != Problem::two_classes)
    throw ConfigError(task.config().origin.of("threshold"),
                      fmt::format("task.threshold does not apply to {}", name_of(task.problem())),
                      "remove it");
}

// The examples from the likeliest down to one of them are called positive.
struct Cut {
  double threshold = 1;  // Midway to the next.
  double precision = 0;
  double recall = 0;

  double f1() const { return precision > 0 ? 2 * precision * recall / (precision + recall) : 0; }
};

std::vector<Cut> list_cuts(const Scored& val, const Decision& decision) {
  std::vector<float> outputs = val.outputs;
  decision.calibrate(outputs);
  std::vector<std::pair<double, bool>> examples;
  for (std::size_t row = 0; row < val.answers.labels.size(); ++row)
    examples.emplace_back(decision.positive_chance(std::span(outputs).subspan(2 * row, 2)),
                          static_cast<std::size_t>(val.answers.labels[row]) == decision.positive);
  std::ranges::sort(examples, std::greater());
  const auto positives =
      static_cast<double>(std::ranges::count(examples, true, &std::pair<double, bool>::second));
  std::vector<Cut> cuts;
  double hits = 0;
  for (std::size_t at = 0; at < examples.size() && positives > 0; ++at) {
    hits += examples[at].second ? 1 : 0;
    const double next = at + 1 < examples.size() ? examples[at + 1].first : -examples[at].first;
    if (next != examples[at].first || at + 1 == examples.size())
      cuts.push_back({(examples[at].first + next) / 2, hits / static_cast<double>(at + 1), hits / positives});
  }
  return cuts;
}

double choose_threshold(const ThresholdConfig& asked, const std::vector<Cut>& cuts) {
  if (cuts.empty()) {
    spdlog::warn("no example of validation is positive, so task.threshold falls back to 0.5");
    return 0.5;
  }
  if (asked.recall)
    return std::ranges::find_if(cuts, [&](const Cut& cut) { return cut.recall >= *asked.recall; })->threshold;
  if (!asked.precision) return std::ranges::max_element(cuts, {}, &Cut::f1)->threshold;
  const double best = std::ranges::max_element(cuts, {}, &Cut::precision)->precision;
  if (best < *asked.precision)
    spdlog::warn(
        "no threshold has a precision of {} on validation; the one that is taken has the best, {:.4f}",
        *asked.precision, best);
  return std::find_if(cuts.rbegin(), cuts.rend(),
                      [&](const Cut& cut) { return cut.precision >= std::min(best, *asked.precision); })
      ->threshold;
}

void add_precision_and_recall(const Scored& scored, std::size_t positive, Scores& scores) {
  LotQuotient precision;
  LotQuotient recall;
  for (std::size_t row = 0; row < scored.predictions.size(); ++row) {
    const bool is_called = static_cast<std::size_t>(scored.predictions[row]) == positive;
    const bool is_positive = static_cast<std::size_t>(scored.answers.labels[row]) == positive;
    if (is_called) precision.add(lot_at(scored.answers.lots, row), is_positive ? 1 : 0);
    if (is_positive) recall.add(lot_at(scored.answers.lots, row), is_called ? 1 : 0);
  }
  scores.metrics.push_back(score_of(Metric::precision, precision));
  scores.metrics.push_back(score_of(Metric::sensitivity, recall));
}

}  // namespace

bool Decision::suffices_for(const Task& task) const {
  const TaskConfig& config = task.config();
  if (config.calibrate != is_calibrated())
    return !config.calibrate && (!config.threshold || config.threshold->number());
  return !config.threshold || config.threshold->number() ||
         (rule == rule_of(config) && positive == positive_class(task));
}

void Decision::calibrate(std::span<float> outputs) const {
  for (std::size_t first = 0; first < outputs.size() && is_calibrated(); first += scales.size()) {
    for (std::size_t at = 0; at < scales.size(); ++at)
      outputs[first + at] = static_cast<float>(outputs[first + at] * scales[at] + shifts[at]);
  }
}

double Decision::positive_chance(std::span<const float> row) const {
  return chance_of(static_cast<double>(row[positive]) - row[1 - positive]);
}

std::size_t Decision::predicted(std::span<const float> row) const {
  if (threshold) return positive_chance(row) >= *threshold ? positive : 1 - positive;
  return static_cast<std::size_t>(std::ranges::max_element(row) - row.begin());
}

void check_decision(const Task& task, bool evaluates) {
  const TaskConfig& config = task.config();
  check_threshold(task);
  if (!config.is_fitted_on_validation() || (evaluates && task.count(Split::val) > 0)) return;
  const char* key = config.calibrate ? "calibrate" : "threshold";
  throw ConfigError(config.origin.of(key),
                    fmt::format("task.{} is fitted on validation, and there is none", key),
                    evaluates ? "hold out some examples with data.split" : "set train.eval_every to end");
}

Decision decision_as_asked(const Task& task, Decision saved) {
  const TaskConfig& config = task.config();
  if (!saved.suffices_for(task))
    throw ConfigError("task.calibrate, or this task.threshold, must be fitted on validation",
                      "set it when you train; or give a number, such as one that `gnntrain eval` finds");
  check_threshold(task);
  if (task.problem() == Problem::two_classes) saved.positive = positive_class(task);
  if (!config.calibrate) saved.scales = saved.shifts = {};
  if (!config.threshold || config.threshold->number())
    saved.threshold = config.threshold ? config.threshold->number() : std::nullopt;
  saved.rule = rule_of(config);
  return saved;
}

Decision fit_decision(const Task& task, const std::optional<Scores>& val) {
  const TaskConfig& config = task.config();
  Decision decision = {rule_of(config)};
  if (task.problem() == Problem::two_classes) decision.positive = positive_class(task);
  if (config.calibrate) fit_calibration(*val.value().scored, loss_weights(task), decision);
  if (config.threshold)
    decision.threshold = config.threshold->number()
                             ? config.threshold->number()
                             : choose_threshold(*config.threshold, list_cuts(*val.value().scored, decision));
  return decision;
}

std::optional<Scores> decided(std::optional<Scores> scores, const Decision& decision) {
  if (!scores || decision.is_plain()) return scores;
  const auto scored = std::make_shared<Scored>(*scores->scored);
  const std::size_t width = scored->answers.width;
  decision.calibrate(scored->outputs);
  for (std::size_t row = 0; row < scored->predictions.size(); ++row)
    scored->predictions[row] =
        static_cast<std::int32_t>(decision.predicted(std::span(scored->outputs).subspan(row * width, width)));
  scores->metrics = scored->answers.score(scored->predictions, scored->outputs);
  scores->scored = scored;
  if (decision.threshold) add_precision_and_recall(*scored, decision.positive, *scores);
  if (!decision.is_calibrated()) return scores;
  if (std::isfinite(scores->loss)) scores->loss = cross_entropy(*scored);
  scores->metrics.push_back({Metric::ece, calibration_error(calibration_bins(*scored))});
  return scores;
}

}  // namespace gnntrain
