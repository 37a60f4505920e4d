// Whether the model beats its baselines, where it errs, and what it rests on.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

Layout layout_for(Runs runs) { return runs.size() > kFewRuns ? Layout::folded : Layout::stacked; }

std::string range_text(const NamedGain& gain) {
  return gain.low && gain.high ? fmt::format("{} to {}", score_text(gain.low), score_text(gain.high)) : "";
}

Html comparison_line(const Trust& trust, const NamedGain& gain) {
  const bool is_sure = gain.low > 0;
  const std::string other = gain.name == "naive" ? joined({"the naive rule", trust.naive_rule}) : gain.name;
  const std::string verdict = gain.name == "no_graph"
                                  ? is_sure ? "The graph helped" : "The graph did not help"
                              : is_sure        ? "The model beats " + other
                              : gain.value > 0 ? "The model does not surely beat " + other
                                               : "The model does not beat " + other;
  return markup(R"(<p><span class="tag {}">{}</span> Its gain in {} is {}{}.</p>)", is_sure ? "gain" : "warn",
                verdict, trust.metric, score_text(gain.value),
                around(", with the 95% interval ", range_text(gain)));
}

Html confusion_table(const Trust& trust) {
  if (trust.classes.empty()) return {};
  const bool are_numbered = trust.classes.size() > 3;
  Html head;
  Html body;
  for (std::size_t label = 0; label < trust.classes.size(); ++label) {
    const std::string number = are_numbered ? fmt::format("{} ", label + 1) : "";
    head += markup(R"(<th scope="col"><bdi>{}</bdi></th>)", are_numbered ? number : trust.classes[label]);
    const std::vector<double>& counts = trust.confusion[label];
    const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
    Html cells;
    for (const double count : counts)
      cells += markup(R"(<td style="--share:{:.0f}%">{}</td>)", 45 * ratio(count, all).value_or(0),
                      count > 0 ? count_text(count) : "");
    body += markup(R"(<tr><th scope="row">{}<bdi>{}</bdi></th>{}</tr>)", number, trust.classes[label], cells);
  }
  return markup(
      R"(<figure class="card confusion {}" tabindex="0"><h3>confusion</h3><table><thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table>{}</figure>)",
      are_numbered ? "wide" : "", head, body,
      note("A row for each label, and a column for each prediction."));
}

Html share_chart(const std::string& title, const char* across, const std::vector<Series>& lines) {
  return lines.back().points.empty()
             ? Html()
             : chart(title, lines, value_axis(0, 1, false), value_axis(0, 1, false), across);
}

Html periods_table(const Trust& trust) {
  if (trust.periods.size() < 2) return {};
  std::vector<Column> columns = {
      {plain("from")}, {plain("side")}, {plain("examples")}, {plain(trust.metric_of_periods)}};
  Series line = {.name = trust.metric_of_periods};
  for (const auto& [from, side, examples, score] : trust.periods) {
    const std::array cells = {from, side, count_text(examples), score_text(score)};
    for (std::size_t at = 0; at < cells.size(); ++at) columns[at].cells.push_back(plain(cells[at]));
    if (score) line.points.push_back({static_cast<double>(columns[0].cells.size()), *score});
  }
  return line_chart(line.name + " over time", {&line, 1}, 1, static_cast<double>(trust.periods.size()), false,
                    "period") +
         markup(R"(<figure class="card"><h3>the periods</h3>{}</figure>)", table(std::move(columns), false));
}

Html errors_of(const Run& run) {
  const Trust& trust = run.trust;
  const Html pictures =
      share_chart("precision", "recall", {{.name = "precision", .points = trust.curve}}) +
      share_chart("the share that came true" +
                      around(", off by ", score_text(trust.calibration_error), " on average"),
                  "predicted chance",
                  {{.look = 6, .name = "perfect", .points = {{0, 0}, {1, 1}}},
                   {.name = "the model", .points = trust.calibration}}) +
      confusion_table(trust) + periods_table(trust);
  return pictures.empty() ? Html() : markup(R"(<div class="cards pairs">{}</div>)", pictures);
}

Html fall_bars(const char* title, std::span<const NamedGain> falls, double largest) {
  constexpr std::size_t kMostShown = 15;
  Html bars;
  for (const NamedGain& fall : falls.first(std::min(falls.size(), kMostShown))) {
    bars += markup(R"(<div class="meter op"><bdi>{}</bdi><span class="figures">{}<b>{}</b></span>)"
                   R"(<div class="bar"><i class="busy" style="width:{:.1f}%"></i></div></div>)",
                   fall.name, range_text(fall), score_text(fall.value),
                   100 * ratio(std::max(fall.value, 0.0), largest).value_or(0));
  }
  if (falls.size() > kMostShown) bars += note(fmt::format("And {} more.", falls.size() - kMostShown));
  return bars.empty() ? Html() : markup("<div><h4>{}</h4>{}</div>", title, bars);
}

Html explanation_of(const Run& run) {
  const Trust& trust = run.trust;
  double largest = 0;
  for (const std::vector<NamedGain>* falls : {&trust.columns, &trust.edge_types}) {
    for (const NamedGain& fall : *falls) largest = std::max(largest, fall.value);
  }
  const Html bars = fall_bars("when a column is shuffled", trust.columns, largest) +
                    fall_bars("when an edge type is removed", trust.edge_types, largest);
  if (bars.empty()) return {};
  return markup(
      R"(<p>How much worse validation {} gets, after its 95% interval.</p><div class="halves">{}</div>)",
      trust.explained_metric, bars);
}

}  // namespace

Html baselines_section(Runs runs) {
  return section("Beside the baselines", cards(runs, layout_for(runs), [](const Run& run) {
                   Html lines;
                   for (const NamedGain& gain : run.trust.comparisons)
                     lines += comparison_line(run.trust, gain);
                   return lines.empty() ? lines : markup(R"(<div class="advice">{}</div>)", lines);
                 }));
}

Html errors_section(Runs runs) {
  return section("Where it errs", runs.size() == 1 ? errors_of(runs[0])
                                                   : cards(runs, Layout::folded,
                                                           [](const Run& run) { return errors_of(run); }));
}

Html explanation_section(Runs runs) {
  return section("What it rests on",
                 cards(runs, layout_for(runs), [](const Run& run) { return explanation_of(run); }));
}

}  // namespace gnntrain::html
