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
void add_periods(std::span<const Time> times, Split side, TimeUnit unit, std::vector<Period>& periods,
                 FunctionRef<std::optional<double>(std::span<const std::size_t>)> score_of_rows) {
  constexpr std::size_t kMostPeriods = 6;
  constexpr std::size_t kFewestExamples = 100;
  std::vector<std::size_t> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return times[row]; });
  const std::size_t length = std::max(divide_up(rows.size(), kMostPeriods), kFewestExamples);
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    end = first + length + length / 2 > rows.size() ? rows.size() : first + length;
    while (end < rows.size() && times[rows[end]] == times[rows[end - 1]]) ++end;
    periods.push_back({time_text(times[rows[first]], unit), side, end - first,
                       score_of_rows(std::span(rows).subspan(first, end - first))});
  }
}

void add_periods(const Scores& scores, Split side, TimeUnit unit, Diagnostics& diagnostics) {
  if (const Scored* scored = scores.scored.get()) {
    add_periods(scored->answers.times, side, unit, diagnostics.periods,
                [&](std::span<const std::size_t> rows) {
                  const Scored part = scored->select(rows);
                  return Scores{0, part.answers.score(part.predictions, part.outputs)}[diagnostics.metric];
                });
  } else if (const TimedFigures* timed = scores.timed.get()) {
    diagnostics.metric = timed->metric;
    add_periods(timed->times, side, unit, diagnostics.periods, [&](std::span<const std::size_t> rows) {
      double sum = 0;
      for (const std::size_t row : rows) sum += timed->values[row];
      return std::optional(sum / static_cast<double>(rows.size()));
    });
  }
}

}  // namespace

Diagnostics diagnose(const Task& task, const Assessment& assessment) {
  Diagnostics diagnostics = {.metric = assessment.metric};
  if (assessment.val) add_periods(*assessment.val, Split::val, task.dataset().time_unit, diagnostics);
  if (assessment.test) add_periods(*assessment.test, Split::test, task.dataset().time_unit, diagnostics);
  const std::optional<Scores>& scores = assessment.judged();
  if (!scores || !scores->scored) return diagnostics;
  const Scored& scored = *scores->scored;
  if (!scored.predictions.empty()) add_confusion(scored, task.dataset().classes, diagnostics);
  if (task.problem() == Problem::two_classes) diagnostics.curve = precision_curve(scored);
  if (task.problem() != Problem::regression && !scored.outputs.empty())
    diagnostics.calibration = calibration_bins(scored);
  return diagnostics;
}

}  // namespace gnntrain
