#include <algorithm>
#include <set>

#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

Html score_table(const Run& run) {
  std::vector<Column> columns = {{plain("score")}, {plain("train")}, {plain("val")}, {plain("test")}};
  std::vector<const SplitScores*> splits = {&run.train, &run.val, &run.test};
  for (const auto& [heading, scores] : {std::pair{"popularity on test", &run.popularity},
                                        {"counting on test", &run.counting},
                                        {"recency on test", &run.recency},
                                        {"naive on test", &run.naive},
                                        {"no edges on test", &run.no_graph}}) {
    if (scores->values.empty()) continue;
    columns.push_back({plain(heading)});
    splits.push_back(scores);
  }
  std::set<Metric> metrics;
  for (const SplitScores* split : splits) {
    for (const auto& [metric, value] : split->values) metrics.insert(metric);
  }
  for (const Metric metric : metrics) {
    columns[0].cells.push_back(plain(name_of(metric)));
    for (std::size_t at = 0; at < splits.size(); ++at)
      columns[at + 1].cells.push_back(plain(score_text((*splits[at])[metric])));
    if (run.low[metric])
      columns[3].cells.back() += markup(R"(<div class="note range">{} to {}</div>)",
                                        score_text(run.low[metric]), score_text(run.high[metric]));
  }
  const Html rows = table(std::move(columns), false);
  return rows.empty() ? rows : markup(R"(<div class="scores" tabindex="0">{}</div>)", rows);
}

std::string epoch_text(const Run& run) {
  if (!run.best_epoch) return {};
  const std::string epoch = joined({count_text(run.best_epoch), count_text(run.epochs)}, " of ");
  if (!run.val[run.metric]) return epoch + ", without validation";
  return fmt::format("{}, the best{} by {}", epoch, run.status == Status::completed ? "" : " so far",
                     name_of(run.metric));
}

Html scores_card(const Run& run) {
  const Html scores = score_table(run);
  const Html about =
      facts(fact("epoch", epoch_text(run)) +
            fact("refit", around("", count_text(run.refit_epochs, "epoch"),
                                 " on every example; the scores are the held-out run's")) +
            fact("data", joined({count_text(run.nodes, "node"), count_text(run.edges, "edge"),
                                 count_text(run.features, "feature"), count_text(run.classes, "class")})) +
            fact("training", joined({count_text(run.parameters, "parameter"), count_text(run.steps, "step"),
                                     around("on ", run.device)})) +
            fact("time", joined({around("load ", time_text(run.load_seconds)),
                                 around("train ", time_text(run.train_seconds)),
                                 around("evaluate ", time_text(run.eval_seconds))})) +
            fact("memory", around("", count_text(run.peak_memory_mb), " MB at the peak")));
  return scores.empty() ? about : markup(R"(<div class="halves">{}{}</div>)", scores, about);
}

}  // namespace

Html scores_section(Runs runs) {
  const Html body = cards(runs, runs.size() > kFewRuns ? Layout::folded : Layout::side_by_side,
                          [](const Run& run) { return scores_card(run); });
  if (body.empty()) return {};
  return section(
      "Scores",
      body + note(fmt::format("Training scores are means over the epoch's steps, with sampling and "
                              "dropout. {}Under a test score is its 95% interval.",
                              std::ranges::any_of(runs, &Run::is_sampled) ? "" : "The others are exact. ")));
}

}  // namespace gnntrain::html
