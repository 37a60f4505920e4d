#include "report/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number_text.h"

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

// The share of the stages' busy time that went to the disk. A fault's wait shows as time off the CPU, but so
// does a wait for a core or for a rank, so the faults get no more of that time than a slow disk would take.
// They get what a fast one would take in any case, since the system's work on a fault is CPU time.
double disk_share(const Usage& usage) {
  constexpr double kFastestFault = 20e-6;
  constexpr double kSlowestFault = 10e-3;
  double busy = usage.read.busy + usage.sample.busy + usage.gather.busy;
  double cpu = usage.read.cpu + usage.sample.cpu + usage.gather.cpu;
  // A trainer that waits for its GPU is off the CPU too.
  if (!usage.gpu) {
    busy += usage.compute.busy;
    cpu += usage.compute.cpu;
  }
  const auto faults = static_cast<double>(usage.disk_faults);
  if (busy <= 0) return 0;
  return std::min(std::clamp(busy - cpu, faults * kFastestFault, faults * kSlowestFault) / busy, 1.0);
}

Verdict blame_disk(const Usage& usage) {
  return {"disk",
          fmt::format("The bottleneck is the disk: a step needs {} of the data that are not in memory, "
                      "and waiting for them is about {:.0f}% of the stages' time.",
                      counted(usage.disk_faults / usage.steps, "page"), 100 * disk_share(usage))};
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

bool waits_for_disk(const Usage& usage) {
  const bool is_gpu_busy = usage.gpu && usage.gpu->computing >= kSaturated * usage.wall;
  return usage.steps > 0 && usage.disk_faults > usage.steps && !is_gpu_busy &&
         usage.compute.starved >= kWaitsOften * usage.wall && disk_share(usage) >= 0.5;
}

Verdict judge(const Usage& usage, std::size_t threads) {
  if (waits_for_disk(usage)) return blame_disk(usage);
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
