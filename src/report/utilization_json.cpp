#include "report/analysis.h"
#include "report/json_parts.h"
#include "report/op_work.h"
#include "report/rank_report.h"
#include "report/stages.h"

namespace gnntrain {
namespace {

using gnntrain::json_of;

Json json_of(const StageUsage& stage) {
  return {{"busy_seconds", stage.busy},
          {"starved_seconds", stage.starved},
          {"blocked_seconds", stage.blocked},
          {"cpu_seconds", stage.cpu}};
}

Json stages_json(const Usage& usage) {
  const std::optional<StageUsage> transfer = transfer_stage(usage);
  const std::optional<StageUsage> sync = sync_stage(usage);
  return {{"read", usage.streams() ? json_of(usage.read) : Json()},
          {"sample", json_of(usage.sample)},
          {"exchange", usage.exchange.busy > 0 ? json_of(usage.exchange) : Json()},
          {"gather", json_of(usage.gather)},
          {"transfer", transfer ? json_of(*transfer) : Json()},
          {"compute", json_of(compute_stage(usage))},
          {"sync", sync ? json_of(*sync) : Json()}};
}

Json gpu_share(const Usage& usage) {
  return usage.gpu && usage.gpu->working ? Json(*usage.gpu->working / usage.wall) : Json();
}

Json gpu_json(const Usage& usage) {
  if (!usage.gpu) return {};
  const GpuUsage& gpu = *usage.gpu;
  return {{"busy_seconds", json_of(gpu.working)},
          {"gap_seconds", gpu.working ? Json(gpu.computing - *gpu.working) : Json()},
          {"idle_seconds", compute_stage(usage).starved},
          {"issue_seconds", gpu.issuing},
          {"launches_per_step", static_cast<double>(gpu.launches) / static_cast<double>(usage.steps)},
          {"bytes_sent", gpu.bytes_sent},
          {"gigabytes_per_second", json_of(gigabytes_per_second(gpu))},
          {"cache_hit_rate", json_of(cache_hit_rate(usage))}};
}

Json stretch(const Usage& usage) {
  if (usage.steps == 0) return {};
  return {{"steps", usage.steps},
          {"wall_seconds", usage.wall},
          {"stages", stages_json(usage)},
          {"gpu_utilization", gpu_share(usage)}};
}

Json json_of(const OpRow& op) {
  return {{"name", op.name},
          {"seconds_per_step", op.seconds},
          {"share", op.share},
          {"gflops", json_of(op.gflops)},
          {"gigabytes_per_second", json_of(op.gigabytes_per_second)}};
}

Json json_of(const Finding& finding) { return {{"kind", finding.kind}, {"text", finding.text}}; }

Json json_of(const Advice& advice) {
  return {{"set", advice.set},
          {"predicted_speedup", advice.speedup},
          {"changes_results", advice.changes_results()},
          {"changes_rounding", advice.changes != Advice::Changes::nothing},
          {"why", advice.why}};
}

Json json_of(const std::optional<GpuOutlook>& outlook) {
  if (!outlook) return {};
  return {{"steps_per_second_per_core", outlook->steps_per_second_per_core},
          {"cores_for_10x", outlook->cores_for_10x},
          {"cores_for_50x", outlook->cores_for_50x},
          {"text", outlook->text}};
}

Json json_of(const TraceEvent& span) {
  return {
      {"name", span.name}, {"start", to_seconds(span.start)}, {"seconds", to_seconds(Duration(span.amount))}};
}

Json json_of(const RankUsage& rank) {
  return {{"threads", rank.threads},
          {"wall_seconds", rank.usage.wall},
          {"trainer", trainer_shares(rank.usage)},
          {"stages", stages_json(rank.usage)},
          {"feature_bytes", rank.feature_bytes},
          {"edge_bytes", rank.edge_bytes},
          {"peak_memory_mb", divide_up(rank.peak_memory_bytes, std::size_t{1} << 20)}};
}

Json traffic_json(std::span<const RankUsage> ranks) {
  if (ranks.size() < 2) return {};
  const Traffic traffic = traffic_of(ranks);
  return {{"gradient_bytes_per_step", traffic.gradient_bytes},
          {"messages_per_step", traffic.shard_messages},
          {"bytes_per_step", traffic.shard_bytes}};
}

template <class T>
Json array_of(const std::vector<T>& items) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(json_of(item));
  return array;
}

Json json_of(const std::optional<StepTimeline>& timeline) {
  if (!timeline) return {};
  Json tracks = Json::array();
  for (const Track& track : timeline->tracks)
    tracks.push_back({{"name", track.name}, {"spans", array_of(track.spans)}});
  return {{"seconds", to_seconds(timeline->length)}, {"tracks", tracks}};
}

}  // namespace

std::string utilization_json(const RunSummary& run, const Analysis& analysis) {
  const Outcome& outcome = run.outcome;
  const Usage& usage = outcome.usage;
  const std::optional<std::size_t> straggler = find_straggler(outcome.ranks);
  const Json report = {
      {"format", kJsonFormat},
      {"wall_seconds", usage.wall},
      {"steps", usage.steps},
      {"threads", outcome.threads},
      {"cpus", outcome.cpus},
      {"producers", outcome.producers},
      {"stages", stages_json(usage)},
      {"trainer", trainer_shares(usage)},
      {"queue",
       {{"capacity", outcome.queue_capacity},
        {"mean_depth", static_cast<double>(usage.ready_at_steps) / static_cast<double>(usage.steps)}}},
      {"cpu_utilization", cpu_utilization(usage, outcome.threads)},
      {"gpu_utilization", gpu_share(usage)},
      {"gpu", gpu_json(usage)},
      {"ranks", array_of(outcome.ranks)},
      {"straggler", straggler ? Json(*straggler) : Json()},
      {"traffic", traffic_json(outcome.ranks)},
      {"warm_up", stretch(outcome.warm_up)},
      {"steady", stretch(usage.since(outcome.warm_up))},
      {"batch", json_of(outcome.batch)},
      {"ops", array_of(op_rows(outcome))},
      {"load_seconds", run.load_seconds},
      {"eval_seconds", outcome.eval_seconds},
      {"peak_memory_mb", run.peak_memory_mb()},
      {"page_faults", {{"minor", outcome.page_faults.minor}, {"major", outcome.page_faults.major}}},
      {"throttled_seconds", json_of(outcome.throttled_seconds)},
      {"bottleneck", analysis.verdict.bottleneck},
      {"verdict", analysis.verdict.sentence},
      {"findings", array_of(analysis.findings)},
      {"advice", array_of(analysis.advice)},
      {"gpu_outlook", json_of(analysis.outlook)},
      {"timeline", json_of(analysis.timeline)}};
  return text_of(report);
}

}  // namespace gnntrain
