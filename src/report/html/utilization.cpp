#include "report/html/utilization.h"

#include "report/html/field.h"

namespace gnntrain::html {
namespace {

void read_verdict(const Field& file, Utilization& report) {
  report.bottleneck = file["bottleneck"].text();
  report.verdict = file["verdict"].text();
  report.gpu_outlook = file["gpu_outlook"]["text"].text();
  for (const Field& finding : file["findings"].items()) {
    if (finding["text"]) report.findings.push_back(finding["text"].text());
  }
  for (const Field& advice : file["advice"].items()) {
    Suggestion suggestion = {.speedup = advice["predicted_speedup"].amount(),
                             .changes_results = advice["changes_results"].flag(),
                             .changes_rounding = advice["changes_rounding"].flag(),
                             .why = advice["why"].text()};
    for (const Field& word : advice["set"].items()) suggestion.overrides.push_back(word.text());
    report.advice.push_back(std::move(suggestion));
  }
}

void read_stages(const Field& file, Utilization& report) {
  report.steady = file["steady"]["stages"] && file["steady"]["wall_seconds"].amount() > 0;
  const Field stretch = report.steady ? file["steady"] : file;
  report.wall = stretch["wall_seconds"].amount();
  report.steps = stretch["steps"].amount();
  for (const char* name : {"read", "sample", "exchange", "gather", "transfer", "compute", "sync"}) {
    const Field stage = stretch["stages"][name];
    if (!stage) continue;
    report.stages.push_back({name, stage["busy_seconds"].amount(), stage["starved_seconds"].amount(),
                             stage["blocked_seconds"].amount(), stage["cpu_seconds"].amount()});
  }
  report.warm_up_wall = file["warm_up"]["wall_seconds"].amount();
  report.warm_up_steps = file["warm_up"]["steps"].amount();
}

void read_machine(const Field& file, Utilization& report) {
  report.threads = file["threads"].amount();
  report.cpus = file["cpus"].amount();
  report.cpu_share = file["cpu_utilization"].amount();
  report.gpu_share = file["gpu_utilization"].amount();
  report.queue_capacity = file["queue"]["capacity"].amount();
  report.queue_depth = file["queue"]["mean_depth"].amount();
  report.launches_per_step = file["gpu"]["launches_per_step"].amount();
  report.copy_gigabytes_per_second = file["gpu"]["gigabytes_per_second"].amount();
  report.cache_hit_rate = file["gpu"]["cache_hit_rate"].amount();
  report.minor_faults = file["page_faults"]["minor"].amount();
  report.major_faults = file["page_faults"]["major"].amount();
  report.throttled_seconds = file["throttled_seconds"].amount();
}

void read_hops(const Field& batch, Utilization& report) {
  const std::vector<Field> nodes = batch["nodes"].items();
  for (const Field& edges : batch["edges"].items()) {
    const std::size_t hop = report.hops.size() + 1;
    report.hops.push_back({edges.amount(), hop < nodes.size() ? nodes[hop].amount() : Figure()});
  }
}

void read_timeline(const Field& timeline, Utilization& report) {
  report.timeline_seconds = timeline["seconds"].amount().value_or(0);
  for (const Field& written : timeline["tracks"].items()) {
    Track track = {written["name"].text()};
    for (const Field& span : written["spans"].items()) {
      const Figure start = span["start"].number();
      const Figure seconds = span["seconds"].amount();
      if (start && seconds) track.spans.push_back({span["name"].text(), *start, *seconds});
    }
    report.tracks.push_back(std::move(track));
  }
}

}  // namespace

TrainerShares read_trainer_shares(const Field& trainer) {
  return {trainer["computing"].amount(), trainer["waiting_for_batch"].amount(), trainer["other"].amount(),
          trainer["waiting_for_ranks"].amount()};
}

Utilization read_utilization(const Field& file) {
  Utilization report;
  read_verdict(file, report);
  read_stages(file, report);
  read_machine(file, report);
  read_hops(file["batch"], report);
  read_timeline(file["timeline"], report);
  report.trainer = read_trainer_shares(file["trainer"]);
  for (const Field& rank : file["ranks"].items())
    report.ranks.push_back(read_trainer_shares(rank["trainer"]));
  report.messages_per_step = file["traffic"]["messages_per_step"].amount();
  report.bytes_per_step = file["traffic"]["bytes_per_step"].amount();
  for (const Field& op : file["ops"].items()) {
    report.ops.push_back({op["name"].text(), op["seconds_per_step"].amount(), op["share"].amount(),
                          op["gflops"].amount(), op["gigabytes_per_second"].amount()});
  }
  return report;
}

}  // namespace gnntrain::html
