#include "report/stages.h"

#include <algorithm>

namespace gnntrain {

StageUsage compute_stage(const Usage& usage) {
  if (!usage.gpu) return usage.compute;
  const double busy = usage.gpu->computing;
  return {.busy = busy, .starved = std::max(usage.wall - busy, 0.0), .cpu = usage.compute.cpu};
}

std::optional<StageUsage> transfer_stage(const Usage& usage) {
  if (!usage.gpu) return std::nullopt;
  const double idle = std::max(usage.wall - usage.gpu->copying, 0.0);
  const double starved = std::min(usage.compute.starved, idle);
  return StageUsage{usage.gpu->copying, starved, idle - starved, usage.transfer_cpu};
}

std::optional<StageUsage> sync_stage(const Usage& usage) {
  if (usage.gradient_bytes == 0) return std::nullopt;
  const double busy = RankUsage{usage}.waiting();
  return StageUsage{.busy = busy, .starved = std::max(usage.wall - busy, 0.0)};
}

std::optional<double> gigabytes_per_second(const GpuUsage& gpu) {
  if (gpu.copying <= 0) return std::nullopt;
  return static_cast<double>(gpu.bytes_sent) / gpu.copying / 1e9;
}

std::optional<double> cache_hit_rate(const Usage& usage) {
  if (usage.cache_reads == 0) return std::nullopt;
  return 1 - static_cast<double>(usage.cache_misses) / static_cast<double>(usage.cache_reads);
}

}  // namespace gnntrain
