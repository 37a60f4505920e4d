#include <algorithm>
#include <limits>
#include <set>

#include "report/html/chart.h"
#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

using SideOfEpoch = SplitScores Epoch::*;

bool is_validated(const Run& run) { return run.val[run.metric].has_value(); }

Series series_of(const Run& run, SideOfEpoch split, Metric metric) {
  const bool is_val = split == &Epoch::val;
  Series series = {.look = run.number, .name = fmt::format("{} {}", run.number, run.name)};
  if (run.number == 0) series = {.look = is_val ? 1U : 2U, .name = is_val ? "validation" : "training"};
  if (is_validated(run)) series.marked_x = run.best_epoch;
  for (const Epoch& epoch : run.history) {
    if (const Figure value = (epoch.*split)[metric]) series.points.push_back({epoch.number, *value});
  }
  return series;
}

// Loss and accuracy, and any other figure that picked a best epoch.
std::set<Metric> metrics_to_draw(Runs runs) {
  std::set<Metric> metrics = {Metric::loss, Metric::accuracy};
  for (const Run& run : runs) metrics.insert(run.metric);
  return metrics;
}

std::string mark_text(Runs runs) {
  if (std::ranges::none_of(runs, is_validated)) return {};
  if (runs.size() > 1) return "best epoch";
  return fmt::format("best epoch{}, by validation {}", around(" (", count_text(runs[0].best_epoch), ")"),
                     name_of(runs[0].metric));
}

}  // namespace

Html curves_section(Runs runs) {
  double first = std::numeric_limits<double>::infinity();
  double last = 0;
  for (const Run& run : runs) {
    for (const Epoch& epoch : run.history) {
      first = std::min(first, epoch.number);
      last = std::max(last, epoch.number);
    }
  }
  Html charts;
  std::vector<Series> drawn;
  const auto draw = [&](const std::string& title, Metric metric, const std::vector<SideOfEpoch>& splits) {
    std::vector<Series> lines;
    for (const Run& run : runs) {
      for (const SideOfEpoch split : splits) lines.push_back(series_of(run, split, metric));
    }
    charts += line_chart(title, lines, first, last, metric == Metric::loss);
    for (const Series& line : lines) {
      if (!line.points.empty() && std::ranges::count(drawn, line.look, &Series::look) == 0)
        drawn.push_back({line.look, line.name});
    }
  };
  for (const Metric metric : metrics_to_draw(runs)) {
    if (runs.size() == 1) {
      draw(name_of(metric), metric, {&Epoch::train, &Epoch::val});
    } else {
      draw(fmt::format("training {}", name_of(metric)), metric, {&Epoch::train});
      draw(fmt::format("validation {}", name_of(metric)), metric, {&Epoch::val});
    }
  }
  if (charts.empty()) return {};
  const Html hint = note(runs.size() > kFewRuns ? "Point at a name to pick out its line." : "");
  return section("Learning", markup(R"(<div class="curves">{}{}<div class="cards pairs">{}</div></div>)",
                                    legend(drawn, mark_text(runs)), hint, charts));
}

}  // namespace gnntrain::html
