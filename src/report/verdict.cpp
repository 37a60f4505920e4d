#include "report/verdict.h"

#include <fmt/core.h>

#include <algorithm>

namespace gnntrain {
namespace {

constexpr double kSaturated = 0.85;
constexpr double kWaitsOften = 0.1;

Verdict blame_producers(const Usage& usage) {
  const double waiting = usage.compute.starved / usage.wall;
  if (usage.exchange.busy > std::max({usage.read.busy, usage.sample.busy, usage.gather.busy}))
    return {"exchange",
            fmt::format(
                "The bottleneck is exchange: the trainer waits for a batch {:.0f}% of the time, and most of "
                "making one is waiting for other ranks' edges. A larger train.batch_size would need fewer "
                "requests.",
                100 * waiting)};
  const char* stage = usage.read.busy > std::max(usage.sample.busy, usage.gather.busy) ? "read"
                      : usage.sample.busy >= usage.gather.busy                         ? "sample"
                                                                                       : "gather";
  return {
      stage,
      fmt::format("The bottleneck is {0}: the trainer waits for a batch {1:.0f}% of the time, and {0} is the "
                  "longer part of making one.",
                  stage, 100 * waiting)};
}

Verdict judge_gpu(const Usage& usage, const GpuUsage& gpu) {
  const auto percent = [&](double seconds) { return 100 * seconds / usage.wall; };
  const bool saturated = std::max(gpu.computing, gpu.copying) >= kSaturated * usage.wall;
  if (!saturated && usage.compute.starved >= kWaitsOften * usage.wall) return blame_producers(usage);
  if (gpu.copying > gpu.computing) {
    return {"transfer",
            fmt::format("The bottleneck is transfer: copying batches takes {:.0f}% of the time, and "
                        "the GPU's steps take {:.0f}%.",
                        percent(gpu.copying), percent(gpu.computing))};
  }
  if (waits_for_launches(gpu.issuing, gpu.computing) && gpu.issuing > usage.compute.busy / 2) {
    return {"launch",
            fmt::format("The bottleneck is launching: the trainer spends {:.0f}% of the time issuing ops, "
                        "and the GPU finishes them as fast as they come.",
                        percent(gpu.issuing))};
  }
  return {"compute", fmt::format("The bottleneck is compute: the GPU's steps take {:.0f}% of the time.",
                                 percent(gpu.computing))};
}

}  // namespace

bool waits_for_launches(double issuing, double computing) { return issuing >= kSaturated * computing; }

double working_cores(const Usage& usage) {
  return (usage.read.cpu + usage.sample.cpu + usage.gather.cpu + usage.transfer_cpu + usage.compute.cpu +
          usage.other) /
         usage.wall;
}

double cpu_utilization(const Usage& usage, std::size_t threads) {
  return usage.process_cpu / (usage.wall * static_cast<double>(threads));
}

Verdict judge(const Usage& usage, std::size_t threads) {
  if (usage.other > usage.compute.busy + usage.compute.starved + usage.sync) {
    return {"other", fmt::format("The bottleneck is the work between epochs: logs, metrics.jsonl and copies "
                                 "of the weights take {:.0f}% of the time.",
                                 100 * usage.other / usage.wall)};
  }
  if (usage.gpu) return judge_gpu(usage, *usage.gpu);
  const double stage_cpu = usage.read.cpu + usage.sample.cpu + usage.gather.cpu + usage.compute.cpu;
  if (working_cores(usage) >= kSaturated * static_cast<double>(threads) && stage_cpu > 0) {
    std::pair costliest("compute", usage.compute.cpu);
    if (usage.gather.cpu > costliest.second) costliest = {"gather", usage.gather.cpu};
    if (usage.sample.cpu > costliest.second) costliest = {"sample", usage.sample.cpu};
    if (usage.read.cpu > costliest.second) costliest = {"read", usage.read.cpu};
    return {costliest.first,
            fmt::format("The bottleneck is {}: {} busy, and it takes {:.0f}% of the stages' CPU time.",
                        costliest.first, threads == 1 ? "the one thread is" : "all threads are",
                        100 * costliest.second / stage_cpu)};
  }
  const double waiting = usage.compute.starved / usage.wall;
  if (waiting < kWaitsOften) {
    return {"compute",
            fmt::format("The bottleneck is compute: the trainer waits for a batch {:.0f}% of the time.",
                        100 * waiting)};
  }
  // Other processes lengthen every stage alike, and so leave their order as it is.
  const std::array making = {usage.read.busy, usage.sample.busy + usage.exchange.busy, usage.gather.busy};
  if (usage.compute.busy > (threads == 1 ? std::ranges::max(making) : making[0] + making[1] + making[2])) {
    return {
        "compute",
        fmt::format(
            "The bottleneck is compute: it takes {:.0f}% of the time, which is longer than any other stage.",
            100 * usage.compute.busy / usage.wall)};
  }
  return blame_producers(usage);
}

}  // namespace gnntrain
