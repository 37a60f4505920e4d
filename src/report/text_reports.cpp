#include <fmt/format.h>

#include "base/number_text.h"
#include "report/reports.h"
#include "report/saved_result.h"
#include "report/stages.h"

namespace gnntrain {
namespace {

std::string validation_text(const Scores& val, Metric picked_by) {
  const Metric shown = picked_by == Metric::loss ? val.metrics.front().metric : picked_by;
  return fmt::format("  val loss {:.4f} {} {}", val.loss, name_of(shown), figure_text(val[shown]));
}

}  // namespace

std::string data_line(const DataCounts& data) {
  std::string text = data.examples.empty() ? "" : data.examples + ", ";
  if (data.nodes > 0)
    text += fmt::format("{}, {}, ", counted(data.nodes, "node"), counted(data.edges, "edge"));
  return text + fmt::format("{}, {}; {} to train, {} to validate, {} to test",
                            counted(data.features, "feature"), data.labels, grouped(data.train),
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

std::string summary_text(const RunSummary& run) {
  const Outcome& outcome = run.outcome;
  const EpochRecord& best = outcome.best;
  std::string text =
      fmt::format("Trained {} for {} ({}); kept epoch {}.{}\n\n", counted(outcome.parameters, "parameter"),
                  counted(outcome.epochs, "epoch"), counted(outcome.steps, "step"), best.epoch,
                  outcome.fell_behind ? " It stopped there, behind train.pace." : "");
  if (outcome.steps == 0)
    text = fmt::format("Kept the {} of the warm start, without training.\n\n",
                       counted(outcome.parameters, "parameter"));
  text += assessment_text(outcome.steps > 0 ? std::optional(best.train) : std::nullopt, run.assessment);
  text += fmt::format("\nTook {}: load {}, train {}, evaluate {}.\n", duration_text(run.total_seconds),
                      duration_text(run.load_seconds), duration_text(run.train_seconds()),
                      duration_text(outcome.eval_seconds));
  if (const std::optional<double> rate = outcome.examples_per_second()) {
    text += fmt::format("{} examples a second. ", grouped_rounded(*rate));
  }
  return text + fmt::format("Peak memory {} MB.\n", grouped(run.peak_memory_mb()));
}

std::string refit_text(std::string_view held_out, Metric metric, const RunSummary& refit) {
  const std::map<std::string, double> numbers = result_numbers(held_out);
  std::string score;
  for (const char* side : {"val", "test"}) {
    if (const auto found = numbers.find(fmt::format("{}.{}", side, name_of(metric))); found != numbers.end())
      score = fmt::format(": {} {} {}", side, name_of(metric), figure_text(found->second));
  }
  return fmt::format("Refitted on all {} for {}, in {}. The scores are those of the held-out run{}.\n",
                     counted(refit.data.train, "example"), counted(refit.outcome.epochs, "epoch"),
                     duration_text(refit.load_seconds + refit.train_seconds()), score);
}

}  // namespace gnntrain
