#include <algorithm>

#include "report/html/sections.h"
#include "report/html/wording.h"

namespace gnntrain::html {
namespace {

struct Share {
  const char* pattern;
  const char* name;
  Figure value;
};

Html bar_row(const Html& name, const std::vector<Share>& shares) {
  double total = 0;
  for (const Share& share : shares) total += share.value.value_or(0);
  Html pieces, words;
  for (const Share& share : shares) {
    if (!share.value) continue;
    const double width = 100 * *share.value / std::max(total, 1.0);
    if (width >= 0.05) pieces += markup(R"(<i class="{}" style="width:{:.2f}%"></i>)", share.pattern, width);
    words += markup("<span><b>{}</b> {}</span>", percent_text(share.value), share.name);
  }
  if (words.empty()) return {};
  return markup(
      R"(<div class="meter"><div>{}</div><div class="figures">{}</div><div class="bar">{}</div></div>)", name,
      words, pieces);
}

Html stage_bars(const Utilization& report) {
  Html rows;
  for (const StageTimes& stage : report.stages) {
    const Html tag =
        stage.name == report.bottleneck ? markup(R"( <span class="tag warn">bottleneck</span>)") : Html();
    rows += bar_row(markup("<b>{}</b>{}", stage.name, tag),
                    {{"busy", "busy", ratio(stage.busy, report.wall)},
                     {"starved", "starved", ratio(stage.starved, report.wall)},
                     {"blocked", "blocked", ratio(stage.blocked, report.wall)}});
  }
  if (rows.empty()) return {};
  return rows + note(joined({time_text(report.wall), count_text(report.steps, "step"),
                             report.steady ? "in steady state" : "warm-up included"}));
}

std::string trainer_text(const TrainerShares& shares) {
  return joined(
      {around("", percent_text(shares.computing), " computing"),
       around("", percent_text(shares.waiting), " waiting for a batch"),
       shares.syncing > 0 ? around("", percent_text(shares.syncing), " waiting for other ranks") : "",
       around("", percent_text(shares.other), " other")});
}

Html measurements(const Utilization& report) {
  std::string cpu_times;
  for (const StageTimes& stage : report.stages)
    cpu_times = joined({cpu_times, around(stage.name + ' ', time_text(stage.cpu))});
  Html list =
      fact("step",
           joined({time_text(ratio(report.wall, report.steps)),
                   around("", time_text(ratio(report.warm_up_wall, report.warm_up_steps)), " in warm-up")})) +
      fact("trainer", around("", trainer_text(report.trainer), report.steady ? ", warm-up included" : "")) +
      fact("queue",
           around(
               "",
               joined({rate_text(report.queue_depth), around("of ", count_text(report.queue_capacity))}, " "),
               " ready when a step begins")) +
      fact("CPU", joined({around("", percent_text(report.cpu_share), " busy"),
                          count_text(report.threads, "thread"), count_text(report.cpus, "CPU")})) +
      fact("CPU time", cpu_times) +
      fact("GPU", joined({around("", percent_text(report.gpu_share), " busy"),
                          around("", count_text(report.launches_per_step), " launches a step"),
                          around("copies at ", rate_text(report.copy_gigabytes_per_second), " GB/s"),
                          around("", percent_text(report.cache_hit_rate), " of rows in the cache")})) +
      fact("page faults", joined({around("", count_text(report.minor_faults), " minor"),
                                  around("", count_text(report.major_faults), " major")})) +
      fact("throttled", report.throttled_seconds == 0 ? "never" : time_text(report.throttled_seconds));
  for (std::size_t hop = 0; hop < report.hops.size(); ++hop) {
    list += fact(fmt::format("hop {}", hop + 1), joined({count_text(report.hops[hop].edges, "edge"),
                                                         count_text(report.hops[hop].nodes, "node")}));
  }
  if (report.messages_per_step > 0) {
    list += fact("shards", joined({count_text(report.messages_per_step, "message"),
                                   around("", count_text(report.bytes_per_step, "byte"), " a step")}));
  }
  for (std::size_t rank = 0; report.ranks.size() > 1 && rank < report.ranks.size(); ++rank)
    list += fact(fmt::format("rank {}", rank), trainer_text(report.ranks[rank]));
  return facts(list);
}

Html stages_card(const Run& run, bool fold) {
  if (!run.utilization)
    return facts(fact("trainer", around("", trainer_text(run.last_epoch), " in the last epoch")));
  const Html more = measurements(*run.utilization);
  const Html all = stage_bars(*run.utilization);
  if (all.empty()) return more;
  return markup(R"(<div class="halves"><div>{}</div>{}</div>)", all,
                fold ? folded(plain("Measurements"), more) : more);
}

}  // namespace

Html stages_section(Runs runs) {
  Html body = cards(runs, Layout::side_by_side,
                    [&](const Run& run) { return stages_card(run, runs.size() > kFewRuns); });
  if (std::ranges::any_of(
          runs, [](const Run& run) { return run.utilization && !run.utilization->stages.empty(); })) {
    body = markup(R"(<ul class="legend"><li><i class="swatch busy"></i>busy</li>)"
                  R"(<li><i class="swatch starved"></i>starved: waits for the stage before</li>)"
                  R"(<li><i class="swatch blocked"></i>blocked: the queue is full</li></ul>)") +
           body +
           note(
               "Shares are of the wall time. Producers that work at once each count, so a stage can be over "
               "100% busy.");
  }
  return section("Where the time went", body);
}

}  // namespace gnntrain::html
