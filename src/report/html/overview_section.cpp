// The headline figures: tiles for one run, and a row each for several.
#include <algorithm>

#include "report/html/sections.h"
#include "report/html/settings.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

constexpr std::size_t kMostKeysInRow = 4;

// For links, how the model ranks a source's targets, which popularity often does better whatever the AUC.
std::optional<Metric> ranking_of(const Run& run) {
  std::vector<Metric> measured;
  for (const auto& [metric, value] : run.popularity.values) measured.push_back(metric);
  return measured.empty() ? std::nullopt : std::optional(ranking_metric(run.metric, measured));
}

// Empty unless a baseline is ahead.
std::string loss_text(const Run& run) {
  const std::optional<Metric> metric = ranking_of(run);
  if (!metric || !run.test[*metric]) return {};
  const auto if_ahead = [&](const char* name, const SplitScores& scores) {
    return scores[*metric] > run.test[*metric] ? name : "";
  };
  return around("loses to ", joined({if_ahead("popularity", run.popularity),
                                     if_ahead("counting", run.counting), if_ahead("recency", run.recency)},
                                    " and to "));
}

Html ranking_tiles(const Run& run) {
  const std::optional<Metric> metric = ranking_of(run);
  if (!metric) return {};
  const auto tile = [&](const char* whose, const SplitScores& scores) {
    return fact(fmt::format("{} {}", whose, name_of(*metric)), score_text(scores[*metric]));
  };
  return tile("test", run.test) + tile("popularity's", run.popularity) + tile("counting's", run.counting) +
         tile("recency's", run.recency) + fact("the model", loss_text(run));
}

Html tiles(const Run& run) {
  const Metric metric = run.metric;
  const Html list =
      ranking_tiles(run) + fact(fmt::format("validation {}", name_of(metric)), score_text(run.val[metric])) +
      (ranking_of(run) == metric
           ? Html()
           : fact(fmt::format("test {}", name_of(metric)), score_text(run.test[metric]))) +
      fact("examples a second", count_text(run.examples_per_second)) +
      fact(run.status == Status::completed ? "total time" : "time so far", time_text(run.total_seconds)) +
      fact("peak memory", around("", count_text(run.peak_memory_mb), " MB"));
  return list.empty() ? Html() : markup(R"(<dl class="tiles">{}</dl>)", list);
}

Html identity(const Run& run, const std::vector<std::string>& keys) {
  Html label = run_label(run);
  if (run.status != Status::completed) {
    label += markup(R"( <span class="tag warn">{}</span>)",
                    run.status == Status::diverged ? "failed" : "unfinished");
  }
  if (const std::string loss = loss_text(run); !loss.empty())
    label += markup(R"( <span class="tag warn">{}</span>)", loss);
  if (keys.size() > kMostKeysInRow) return label;
  Html settings;
  for (const std::string& key : keys) {
    if (const std::string* value = find_setting(run, key))
      settings += markup("<code>{}={}</code> ", key, *value);
  }
  return label + markup(R"(<div class="note keys">{}</div>)", settings);
}

Column figures(Runs runs, std::string_view heading, FunctionRef<Figure(const Run&)> figure,
               FunctionRef<std::string(Figure)> text, bool more_is_better) {
  std::vector<double> known;
  for (const Run& run : runs) {
    if (figure(run)) known.push_back(*figure(run));
  }
  std::ranges::sort(known);
  if (known.empty()) return {};
  const double best = more_is_better ? known.back() : known.front();
  Column column = {plain(heading)};
  for (const Run& run : runs) {
    const std::string cell = text(figure(run));
    column.cells.push_back(known.front() != known.back() && figure(run) == best
                               ? markup("<strong>{}</strong>", cell)
                               : plain(cell));
  }
  return column;
}

Html comparison(Runs runs) {
  const std::vector<std::string> keys = differing_keys(runs);
  Column names = {plain("run")}, bottlenecks = {plain("bottleneck")}, speeds = {plain("speed against run 1")},
         times = {plain("total time")};
  for (const Run& run : runs) {
    names.cells.push_back(identity(run, keys));
    bottlenecks.cells.push_back(plain(run.utilization ? run.utilization->bottleneck : ""));
    const Figure speed = ratio(run.examples_per_second, runs[0].examples_per_second);
    speeds.cells.push_back(speed ? markup("{:.2f}×", *speed) : Html());
    times.cells.push_back(plain(time_text(run.total_seconds)));
  }
  const bool same_metric =
      std::ranges::all_of(runs, [&](const Run& run) { return run.metric == runs[0].metric; });
  const Metric metric = same_metric || !runs[0].val[Metric::accuracy] ? runs[0].metric : Metric::accuracy;
  const auto scores = [&](const char* name, SplitScores Run::*split, std::optional<Metric> shown) {
    if (!shown) return Column();
    return figures(
        runs, fmt::format("{} {}", name, name_of(*shown)),
        [&](const Run& run) { return (run.*split)[*shown]; }, [](Figure score) { return score_text(score); },
        more_is_better(*shown));
  };
  const std::optional<Metric> ranking = ranking_of(runs[0]);
  const Column rates = figures(
      runs, "examples a second", [](const Run& run) { return run.examples_per_second; },
      [](Figure rate) { return count_text(rate); }, true);
  const Html rows =
      table({names, bottlenecks, rates, speeds, times, scores("validation", &Run::val, metric),
             scores("test", &Run::test, metric),
             scores("test", &Run::test, ranking == metric ? std::nullopt : ranking),
             scores("popularity's", &Run::popularity, ranking), scores("counting's", &Run::counting, ranking),
             scores("recency's", &Run::recency, ranking)},
            true);
  return rows.empty() ? Html() : markup(R"(<div class="card overview">{}</div>)", rows);
}

}  // namespace

Html overview_section(Runs runs) { return runs.size() == 1 ? tiles(runs[0]) : comparison(runs); }

}  // namespace gnntrain::html
