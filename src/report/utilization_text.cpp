#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/number_text.h"
#include "report/analysis.h"
#include "report/op_work.h"
#include "report/rank_report.h"
#include "report/stages.h"

namespace gnntrain {
namespace {

constexpr std::size_t kBarWidth = 30;
constexpr std::size_t kLineWidth = 80;

// Cells are counted from running totals, so that rounding never makes a bar too long.
std::string bar(const StageUsage& stage, const Usage& usage) {
  std::string cells;
  double seconds = 0;
  for (const auto& [part, mark] : {std::pair(stage.busy, '#'), {stage.starved, '.'}, {stage.blocked, '-'}}) {
    seconds += part;
    cells.resize(static_cast<std::size_t>(std::lround(std::min(seconds / usage.wall, 1.0) * kBarWidth)),
                 mark);
  }
  cells.resize(kBarWidth, ' ');
  return cells;
}

std::string stage_row(std::string_view name, const StageUsage& stage, const Usage& usage) {
  return fmt::format("  {:<8}|{}|{:>6.0f}%{:>9.0f}%{:>9.0f}%{:>12}\n", name, bar(stage, usage),
                     percent(stage.busy, usage), percent(stage.starved, usage), percent(stage.blocked, usage),
                     duration_text(stage.cpu));
}

std::string step_times(const Outcome& outcome) {
  const auto each = [](const Usage& usage) {
    return duration_text(usage.wall / static_cast<double>(usage.steps));
  };
  const Usage steady = outcome.usage.since(outcome.warm_up);
  const std::string warm_up =
      fmt::format("{} in warm-up ({})", each(outcome.warm_up), counted(outcome.warm_up.steps, "step"));
  return steady.steps == 0 ? warm_up : fmt::format("{} in steady state, {}", each(steady), warm_up);
}

// The warm-up is left out, since in it the GPU waits a good part of a second for its libraries to load.
std::string gpu_rows(const Outcome& outcome) {
  const Usage usage = outcome.settled();
  const GpuUsage& gpu = usage.gpu.value();
  const auto steps = static_cast<double>(usage.steps);
  const std::string in_steps =
      gpu.working ? fmt::format("{:.0f}% busy, {:.0f}% between launches", percent(*gpu.working, usage),
                                percent(gpu.computing - *gpu.working, usage))
                  : fmt::format("{:.0f}% busy or between launches", percent(gpu.computing, usage));
  std::string text =
      fmt::format("  GPU      {}, {:.0f}% idle{}\n", in_steps, percent(compute_stage(usage).starved, usage),
                  usage.steps < outcome.usage.steps ? ", in steady state" : "");
  text += fmt::format("  launches {:.0f} a step, issued in {}\n", static_cast<double>(gpu.launches) / steps,
                      duration_text(gpu.issuing / steps));
  text += fmt::format("  sent     {:.2f} MB a step", static_cast<double>(gpu.bytes_sent) / steps / (1 << 20));
  if (const auto rate = gigabytes_per_second(gpu)) text += fmt::format(", at {:.1f} GB/s", *rate);
  if (const auto hits = cache_hit_rate(usage))
    text += fmt::format("; {:.0f}% of rows were in the cache", 100 * *hits);
  return text + '\n';
}

std::string hop_rows(const BatchShape& batch) {
  const char* reduced = batch.reduced_on_device ? "reduced on the GPU" : "reduced in gather";
  std::string text =
      fmt::format("  batch    {} targets{}\n", grouped_rounded(batch.nodes.front().value_or(0)),
                  batch.drawn_on_device ? ", whose hops the GPU draws" : "");
  for (std::size_t hop = 0; hop < batch.edges.size(); ++hop) {
    const std::optional<double>& nodes = batch.nodes[hop + 1];
    text += fmt::format("  hop {:<5}{} edges, {}\n", hop + 1, grouped_rounded(batch.edges[hop]),
                        nodes ? grouped_rounded(*nodes) + " nodes" : reduced);
  }
  return text;
}

std::string process_rows(const RunSummary& run) {
  const Outcome& outcome = run.outcome;
  std::string text =
      fmt::format("  memory   {} MB at the peak; {}, {} from disk\n", grouped(run.peak_memory_mb()),
                  counted(outcome.page_faults.minor + outcome.page_faults.major, "page fault"),
                  grouped(outcome.page_faults.major));
  if (outcome.throttled_seconds)
    text += fmt::format("  cgroup   throttled for {}\n", duration_text(*outcome.throttled_seconds));
  return text + fmt::format("  besides  {} loading, {} evaluating\n", duration_text(run.load_seconds),
                            duration_text(outcome.eval_seconds));
}

std::string op_table(const Outcome& outcome) {
  std::string text;
  for (const OpRow& op : op_rows(outcome)) {
    text += fmt::format("  {:<22}{:>10}{:>6.0f}%", op.name, duration_text(op.seconds), 100 * op.share);
    if (op.gflops) text += fmt::format("{:>10.1f} GFLOP/s", *op.gflops);
    if (op.gigabytes_per_second) text += fmt::format("{:>10.1f} GB/s", *op.gigabytes_per_second);
    text += '\n';
  }
  return text.empty() ? "" : "\n  A step's compute, forwards and backwards:\n" + text;
}

std::string wrapped(std::string_view text, std::size_t indent = 0) {
  std::string lines;
  while (!text.empty()) {
    const std::size_t room = kLineWidth - indent;
    const std::size_t end = text.size() <= room ? text.size() : std::min(text.rfind(' ', room), text.size());
    lines += fmt::format("{:{}}{}\n", "", indent, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string advice_text(const std::vector<Advice>& advice) {
  if (advice.empty()) return "No setting is predicted to make it noticeably faster.\n";
  std::string text = advice.front().changes_results()
                         ? "No setting would help without changing the results. These would:\n"
                         : "To go faster:\n";
  for (const Advice& each : advice) {
    text += fmt::format("  {:>4.1f}x ", each.speedup);
    for (const std::string& word : each.set)
      text += word.find('[') == std::string::npos ? " " + word : " '" + word + "'";
    text += each.changes_results()                      ? "  (changes results)\n"
            : each.changes == Advice::Changes::rounding ? "  (changes rounding)\n"
                                                        : "\n";
    text += wrapped(each.why, 9);
  }
  return text;
}

}  // namespace

std::string utilization_text(const RunSummary& run, const Analysis& analysis) {
  const Outcome& outcome = run.outcome;
  const Usage& usage = outcome.usage;
  std::string text = fmt::format("Utilization over {} of training, {} on {}\n\n", duration_text(usage.wall),
                                 counted(usage.steps, "step"), counted(outcome.threads, "thread"));
  text += fmt::format("  {:<{}}{:>7}{:>10}{:>10}{:>12}\n", "", kBarWidth + 10, "# busy", ". starved",
                      "- blocked", "CPU time");
  if (usage.streams()) text += stage_row("read", usage.read, usage);
  text += stage_row("sample", usage.sample, usage);
  if (usage.exchange.busy > 0) text += stage_row("exchange", usage.exchange, usage);
  text += stage_row("gather", usage.gather, usage);
  if (const auto transfer = transfer_stage(usage)) text += stage_row("transfer", *transfer, usage);
  text += stage_row("compute", compute_stage(usage), usage);
  const std::optional<StageUsage> sync = sync_stage(usage);
  if (sync) text += stage_row("sync", *sync, usage);
  text += fmt::format("\n  trainer  {:.0f}% computing, {:.0f}% waiting for a batch, {}{:.0f}% other\n",
                      percent(usage.compute.busy, usage), percent(usage.compute.starved, usage),
                      sync ? fmt::format("{:.0f}% for ranks, ", percent(usage.sync, usage)) : "",
                      percent(usage.other, usage));
  text += fmt::format("  queue    {:.1f} of {} ready when a step begins\n",
                      static_cast<double>(usage.ready_at_steps) / static_cast<double>(usage.steps),
                      outcome.queue_capacity);
  text += fmt::format("  CPU      {:.0f}% of {}\n", 100 * cpu_utilization(usage, outcome.threads),
                      counted(outcome.threads, "thread"));
  if (usage.gpu) text += gpu_rows(outcome);
  text += fmt::format("  step     {}\n", step_times(outcome));
  text += hop_rows(outcome.batch) + process_rows(run) + rank_table(outcome.ranks) + op_table(outcome) + '\n' +
          wrapped(analysis.verdict.sentence);
  for (const Finding& finding : analysis.findings) text += wrapped(finding.text);
  text += '\n' + advice_text(analysis.advice);
  return analysis.outlook ? text + '\n' + wrapped("Would a GPU help? " + analysis.outlook->text) : text;
}

}  // namespace gnntrain
