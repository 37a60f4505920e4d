// A model's scores for people: the verdicts, the table, and what the rows below it mean.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/cell_text.h"
#include "report/reports.h"

namespace gnntrain {
namespace {

const char* side_of(const Assessment& assessment) { return assessment.test ? "test" : "validation"; }

std::string own_figure(const Assessment& assessment) {
  return figure_text(assessment.judged().value()[assessment.metric]);
}

// The model beside the rules that do not learn.
std::string rules_sentence(const Assessment& assessment) {
  std::vector<std::string> figures;
  std::vector<std::string> better;
  std::vector<std::string> level;
  for (const auto& [key, name, theirs, gain, is_model] : assessment.comparisons) {
    if (is_model) continue;
    figures.push_back(fmt::format("{} by {}", figure_text(theirs), name));
    if (gain.value < 0 || (gain.range && !gain.is_sure())) (gain.value < 0 ? better : level).push_back(name);
  }
  if (figures.empty()) return {};
  if (figures.size() > 2)
    figures = {fmt::to_string(fmt::join(figures.begin(), figures.end() - 1, ", ")), figures.back()};
  return fmt::format(
      "{} {} is {}, against {}.{}{}\n", assessment.test ? "Test" : "Validation", name_of(assessment.metric),
      own_figure(assessment), fmt::join(figures, " and "),
      better.empty() ? "" : fmt::format(" The model loses to {}.", fmt::join(better, " and to ")),
      level.empty() ? "" : fmt::format(" Its lead over {} may be noise.", fmt::join(level, " and over ")));
}

std::string rival_sentence(const Assessment& assessment, const ScoreComparison& rival) {
  const Gain& gain = rival.gain;
  const std::string figures =
      fmt::format("{} {} is {}", side_of(assessment), name_of(assessment.metric), own_figure(assessment));
  const GainText shown = gain_text(gain);
  const std::string evidence = gain.range ? fmt::format("a gain of {} with the 95% interval {} to {}",
                                                        shown.value, shown.low, shown.high)
                                          : "on too few examples to tell";
  if (rival.key == "no_graph")
    return fmt::format("The graph {}: {} with it and {} without, {}.\n",
                       gain.is_sure() ? "helped" : "did not help", figures, figure_text(rival.theirs),
                       evidence);
  const bool is_worse = gain.range && gain.range->high < 0;
  return fmt::format(
      "This model {} {}: {} against {}, {}.\nThat interval covers the choice of examples, not the seeds: "
      "training "
      "again moves both scores too.\n",
      gain.is_sure() ? "beats"
      : is_worse     ? "loses to"
                     : "does not surely beat",
      rival.name, figures, figure_text(rival.theirs), evidence);
}

std::string interval_rows(const Assessment& assessment) {
  Scores low = {std::nan("")};
  Scores high = low;
  bool has_any = false;
  for (const Score& score : assessment.test.value_or(Scores()).metrics) {
    const auto found = std::ranges::find(assessment.intervals, score.metric, &ScoreInterval::metric);
    const std::optional<ScoreRange> range = found == assessment.intervals.end() ? std::nullopt : found->range;
    low.metrics.push_back({score.metric, range ? std::optional(range->low) : std::nullopt});
    high.metrics.push_back({score.metric, range ? std::optional(range->high) : std::nullopt});
    has_any |= range.has_value();
  }
  return has_any ? "The test's 95% interval:\n" + scores_row("low", low) + scores_row("high", high) : "";
}

std::string decision_sentence(const Assessment& assessment) {
  const Decision& decision = assessment.decision;
  std::string text = decision.is_calibrated() ? "The chances are calibrated on validation.\n" : "";
  if (decision.threshold)
    text += fmt::format("{} is predicted from a chance of {:.6g} up.\n", quote(assessment.positive_class),
                        *decision.threshold);
  return text;
}

}  // namespace

GainText gain_text(const Gain& gain) {
  if (!gain.range) return {figure_text(gain.value), "-", "-"};
  const auto [low, high] = *gain.range;
  const double largest = std::max({std::abs(gain.value), std::abs(low), std::abs(high)});
  const bool has_exponent = figure_text(largest).find('e') != std::string::npos;
  const auto text = [&](double figure) {
    return has_exponent ? fmt::format("{:.2e}", figure) : fmt::format("{:.4f}", figure);
  };
  return {text(gain.value), text(low), text(high)};
}

std::string scores_text(const std::optional<TrainScores>& train, const std::optional<Scores>& val,
                        const std::optional<Scores>& test) {
  std::optional<Scores> training;
  if (train) training = {train->loss};
  if (train && train->accuracy) training->metrics = {{Metric::accuracy, train->accuracy}};
  return scores_heading(val.value_or(test.value_or(training.value_or(Scores())))) +
         scores_row("train", training) + scores_row("val", val) + scores_row("test", test);
}

std::string assessment_text(const std::optional<TrainScores>& train, const Assessment& assessment) {
  std::string text = rules_sentence(assessment);
  for (const ScoreComparison& each : assessment.comparisons)
    text += each.is_model ? rival_sentence(assessment, each) : "";
  if (const std::optional<Drift>& drift = assessment.drift; drift && drift->is_large())
    text += fmt::format(
        "The data have changed: that model led the naive rule by {} on its own, and does so by {} on these. "
        "Check them for damage.\n",
        figure_text(drift->then.value().value), figure_text(drift->now.value().value));
  text += (text.empty() ? "" : "\n") + scores_text(train, assessment.val, assessment.test) +
          interval_rows(assessment);
  for (const Baseline& rule : assessment.baselines.rules) {
    if (rule.val || rule.test)
      text +=
          fmt::format("{}:\n{}{}", rule.title, scores_row("val", rule.val), scores_row("test", rule.test));
  }
  const std::string notes = assessment.baselines.text + decision_sentence(assessment);
  return notes.empty() ? text : text + '\n' + notes;
}

}  // namespace gnntrain
