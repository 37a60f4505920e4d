#include "train/outcome.h"

namespace gnntrain {
namespace {

StageUsage operator-(const StageUsage& a, const StageUsage& b) {
  return {a.busy - b.busy, a.starved - b.starved, a.blocked - b.blocked, a.cpu - b.cpu, a.serial - b.serial};
}

}  // namespace

Usage Usage::since(const Usage& earlier) const {
  return {.wall = wall - earlier.wall,
          .process_cpu = process_cpu - earlier.process_cpu,
          .steps = steps - earlier.steps,
          .examples = examples - earlier.examples,
          .sample = sample - earlier.sample,
          .gather = gather - earlier.gather,
          .compute = compute - earlier.compute,
          .other = other - earlier.other,
          .ready_at_steps = ready_at_steps - earlier.ready_at_steps,
          .gpu = gpu ? std::optional(gpu->since(earlier.gpu.value_or(GpuUsage{}))) : std::nullopt,
          .transfer_cpu = transfer_cpu - earlier.transfer_cpu,
          .cache_reads = cache_reads - earlier.cache_reads,
          .cache_misses = cache_misses - earlier.cache_misses,
          .batches = batches - earlier.batches,
          .sync = sync - earlier.sync,
          .gradient_bytes = gradient_bytes - earlier.gradient_bytes,
          .shard_messages = shard_messages - earlier.shard_messages,
          .shard_bytes = shard_bytes - earlier.shard_bytes,
          .read = read - earlier.read,
          .exchange = exchange - earlier.exchange,
          .disk_faults = disk_faults - earlier.disk_faults};
}

std::optional<double> Outcome::examples_per_second() const {
  const Usage steady = usage.since(warm_up);
  if (steady.steps == 0) return std::nullopt;
  return static_cast<double>(steady.examples) / steady.wall;
}

void read_clocks(const BatchFeed& feed, Usage& usage) {
  const QueueStats queue = feed.queue();
  // One task samples a batch and then gathers it, so the two are held up together, and neither starves.
  const auto stage = [&](const StageClock& clock) {
    return StageUsage{.busy = to_seconds(clock.busy()),
                      .blocked = to_seconds(queue.blocked),
                      .cpu = to_seconds(clock.cpu()),
                      .serial = to_seconds(clock.serial())};
  };
  if (feed.read_clock() != nullptr) usage.read = stage(*feed.read_clock());
  usage.sample = stage(feed.clocks().sample);
  usage.gather = stage(feed.clocks().gather);
  usage.transfer_cpu = to_seconds(feed.transfer_clock().cpu());
  usage.cache_reads = feed.cache_reads();
  usage.cache_misses = feed.cache_misses();
  usage.batches = queue.made;
  usage.ready_at_steps = queue.ready_at_takes;
}

}  // namespace gnntrain
