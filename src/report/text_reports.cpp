#include "report/text_reports.h"

#include <fmt/format.h>

#include <cmath>

#include "report/number_text.h"
#include "report/stages.h"

namespace gnntrain {
namespace {

std::string score_text(std::optional<double> score) {
  if (!score || std::isnan(*score)) return "-";
  const bool is_tiny = *score != 0 && std::abs(*score) < 1e-3;
  return is_tiny || std::abs(*score) >= 1e4 ? fmt::format("{:.2e}", *score) : fmt::format("{:.4f}", *score);
}

// Beside the accuracy, micro F1 would only repeat it.
std::vector<Metric> columns_of(const Scores& scores) {
  std::vector<Metric> columns = {Metric::loss};
  for (const Score& score : scores.metrics) {
    if (score.metric != Metric::f1_micro || !scores[Metric::accuracy]) columns.push_back(score.metric);
  }
  return columns;
}

std::string cell(Metric metric, std::string_view text) {
  const std::size_t width =
      metric == Metric::loss ? 8 : std::max<std::size_t>(10, name_of(metric).size() + 2);
  return fmt::format("{:>{}}", text, width);
}

std::string scores_row(std::string_view name, const std::optional<Scores>& scores) {
  if (!scores) return {};
  std::string row = fmt::format("  {:<6}", name);
  for (const Metric metric : columns_of(*scores)) row += cell(metric, score_text((*scores)[metric]));
  return row + '\n';
}

std::string labels_text(const DataCounts& data) {
  if (data.has_links) return counted(data.train + data.val + data.test, "link");
  if (data.label_kind == LabelKind::number) return "a number to predict";
  return counted(data.classes, data.label_kind == LabelKind::flags ? "label" : "class");
}

std::string validation_text(const Scores& val, Metric picked_by) {
  const Metric shown = picked_by == Metric::loss ? val.metrics.front().metric : picked_by;
  return fmt::format("  val loss {:.4f} {} {}", val.loss, name_of(shown), score_text(val[shown]));
}

}  // namespace

std::string data_line(const DataCounts& data) {
  std::string text = data.has_rows ? counted(data.train + data.val + data.test, "row") + ", " : "";
  if (data.nodes > 0)
    text += fmt::format("{}, {}, ", counted(data.nodes, "node"), counted(data.edges, "edge"));
  return text + fmt::format("{}, {}; {} to train, {} to validate, {} to test",
                            counted(data.features, "feature"), labels_text(data), grouped(data.train),
                            grouped(data.val), grouped(data.test));
}

std::string epoch_line(const EpochRecord& record) {
  const Usage& usage = record.usage;
  const std::string val = record.val ? validation_text(*record.val, record.picked_by) : "";
  const std::string transfer =
      usage.gpu ? fmt::format(" transfer {:.0f}%", percent(usage.gpu->copying, usage)) : "";
  return fmt::format("epoch {}  loss {:.4f}{}  {}  {}sample {:.0f}% gather {:.0f}%{} compute {:.0f}%",
                     record.epoch, record.train.loss, val, duration_text(usage.wall),
                     usage.streams() ? fmt::format("read {:.0f}% ", percent(usage.read.busy, usage)) : "",
                     percent(usage.sample.busy, usage), percent(usage.gather.busy, usage), transfer,
                     percent(compute_stage(usage).busy, usage));
}

std::string scores_text(const std::optional<TrainScores>& train, const std::optional<Scores>& val,
                        const std::optional<Scores>& test) {
  std::optional<Scores> training;
  if (train) training = {train->loss};
  if (train && train->accuracy) training->metrics = {{Metric::accuracy, train->accuracy}};
  std::string text(8, ' ');
  for (const Metric metric : columns_of(val.value_or(test.value_or(training.value_or(Scores())))))
    text += cell(metric, name_of(metric));
  return text + '\n' + scores_row("train", training) + scores_row("val", val) + scores_row("test", test);
}

std::string protocol_text(const std::optional<LinkProtocol>& protocol) {
  if (!protocol || (!protocol->val && !protocol->test)) return {};
  std::string rows;
  std::vector<std::string> sources;
  std::size_t without_negatives = 0;
  for (const auto& [name, side] : {std::pair{"val", protocol->val}, std::pair{"test", protocol->test}}) {
    if (!side) continue;
    rows += scores_row(name, side->popularity);
    without_negatives += side->without_negatives;
    if (side->recall_sources > 0)
      sources.push_back(
          fmt::format("{} of {} {}", grouped(side->recall_sources), grouped(side->sources), name));
  }
  std::string text = fmt::format(
      "Popularity alone:\n{}\nLinks are split {}; only {}training links pass messages.\n"
      "Each is ranked against {} for its source, none linked to it on any side; auc uses the first.\n",
      rows, protocol->split_by_time ? "by time" : "at random", protocol->has_times ? "earlier " : "",
      counted(protocol->negatives, "random target"));
  if (!sources.empty()) {
    text += fmt::format("Recall ranks all {}, less those linked on other sides, for {} sources.\n",
                        counted(protocol->targets, "target"), fmt::join(sources, " and "));
  } else if (protocol->has_times && !protocol->split_by_time) {
    text += "Recall needs one graph for all links: set data.split.by to time.\n";
  }
  if (without_negatives > 0)
    text += fmt::format("Not ranked, as the source is linked to every target: {}.\n",
                        counted(without_negatives, "link"));
  return text;
}

std::string summary_text(const RunSummary& run) {
  const Outcome& outcome = run.outcome;
  const EpochRecord& best = outcome.best;
  std::string text =
      fmt::format("Trained {} for {} ({}); kept epoch {}.\n\n", counted(outcome.parameters, "parameter"),
                  counted(outcome.epochs, "epoch"), counted(outcome.steps, "step"), best.epoch);
  text += scores_text(best.train, best.val, outcome.test) + protocol_text(run.protocol);
  text += fmt::format("\nTook {}: load {}, train {}, evaluate {}.\n", duration_text(run.total_seconds),
                      duration_text(run.load_seconds), duration_text(run.train_seconds()),
                      duration_text(outcome.eval_seconds));
  if (const std::optional<double> rate = outcome.examples_per_second()) {
    text += fmt::format("{} examples a second. ", grouped_rounded(*rate));
  }
  return text + fmt::format("Peak memory {} MB.\n", grouped(run.peak_memory_mb()));
}

}  // namespace gnntrain
