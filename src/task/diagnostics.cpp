#include "task/diagnostics.h"

#include <algorithm>
#include <numeric>

#include "table/edge_columns.h"
#include "task/label_scores.h"

namespace gnntrain {
namespace {

void add_confusion(const Scored& scored, const std::vector<std::string>& names, Diagnostics& diagnostics) {
  constexpr std::size_t kMostClasses = 16;
  std::vector<std::size_t> counts(names.size() + 1);  // The last is of classes that the model lacks.
  const auto known = [&](std::int32_t label) {
    return std::min(static_cast<std::size_t>(label), names.size());
  };
  for (const std::int32_t label : scored.answers.labels) ++counts[known(label)];
  std::vector<std::size_t> shown(names.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](std::size_t label) { return counts[label]; });
  shown.resize(std::min(shown.size(), kMostClasses));
  std::vector<std::size_t> places(counts.size(), shown.size());
  for (const std::size_t label : shown) {
    places[label] = diagnostics.classes.size();
    diagnostics.classes.push_back(names[label]);
  }
  if (shown.size() < names.size() || counts.back() > 0) diagnostics.classes.emplace_back("(others)");
  diagnostics.confusion.assign(diagnostics.classes.size(),
                               std::vector<std::size_t>(diagnostics.classes.size()));
  for (std::size_t row = 0; row < scored.predictions.size(); ++row)
    ++diagnostics
          .confusion[places[known(scored.answers.labels[row])]][places[known(scored.predictions[row])]];
}

// A point for each hundredth of the recall. Of very many examples, some will do.
std::vector<std::array<double, 2>> precision_curve(const Scored& scored) {
  constexpr std::size_t kMostExamples = 100'000;
  constexpr double kPoints = 100;
  const Answers& answers = scored.answers;
  std::vector<Ranked> examples;
  const std::size_t most = std::min(answers.size(), kMostExamples);
  for (std::size_t at = 0; at < most; ++at) {
    const std::size_t row = at * answers.size() / most;
    examples.push_back(ranked(answers.labels[row], scored.outputs_of(row), answers.positive));
  }
  if (std::ranges::any_of(examples, [](const Ranked& each) { return std::isnan(each.score); })) return {};
  std::ranges::sort(examples, std::greater(), &Ranked::score);
  const auto positives = static_cast<double>(std::ranges::count(examples, true, &Ranked::positive));
  std::vector<std::array<double, 2>> curve;
  double hits = 0;
  for (std::size_t at = 0; at < examples.size() && positives > 0; ++at) {
    hits += examples[at].positive ? 1 : 0;
    if (at + 1 < examples.size() && examples[at + 1].score == examples[at].score) continue;
    if (std::floor(kPoints * hits / positives) > std::floor(kPoints * (curve.empty() ? 0 : curve.back()[0])))
      curve.push_back({hits / positives, hits / static_cast<double>(at + 1)});
  }
  return curve;
}

// Periods have about equally many examples, and those of one time stay together.
void add_periods(const Scored& scored, Split side, Metric metric, TimeUnit unit,
                 std::vector<Period>& periods) {
  constexpr std::size_t kMostPeriods = 6;
  constexpr std::size_t kFewestExamples = 100;
  const std::vector<Time>& times = scored.answers.times;
  std::vector<std::size_t> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return times[row]; });
  const std::size_t length = std::max(divide_up(rows.size(), kMostPeriods), kFewestExamples);
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    end = first + length + length / 2 > rows.size() ? rows.size() : first + length;
    while (end < rows.size() && times[rows[end]] == times[rows[end - 1]]) ++end;
    const Scored part = scored.select(std::span(rows).subspan(first, end - first));
    periods.push_back({time_text(times[rows[first]], unit), side, end - first,
                       Scores{0, part.answers.score(part.predictions, part.outputs)}[metric]});
  }
}

}  // namespace

Diagnostics diagnose(const Task& task, const Assessment& assessment) {
  const std::optional<Scores>& scores = assessment.judged();
  if (!scores || !scores->scored) return {};
  const Scored& scored = *scores->scored;
  Diagnostics diagnostics;
  if (!scored.predictions.empty()) add_confusion(scored, task.dataset().classes, diagnostics);
  if (task.problem() == Problem::two_classes) diagnostics.curve = precision_curve(scored);
  if (task.problem() != Problem::regression && !scored.outputs.empty())
    diagnostics.calibration = calibration_bins(scored);
  for (const auto& [side, own] : {std::pair{Split::val, &assessment.val}, {Split::test, &assessment.test}}) {
    if (*own)
      add_periods(*(*own)->scored, side, assessment.metric, task.dataset().time_unit, diagnostics.periods);
  }
  return diagnostics;
}

}  // namespace gnntrain
