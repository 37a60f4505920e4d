#include "report/queue_model.h"

#include <algorithm>

#include "report/verdict.h"

namespace gnntrain {

StepCosts measured_costs(const Outcome& outcome) {
  const Usage usage = outcome.settled();
  const double each_step = 1 / static_cast<double>(usage.steps);
  // Producers run ahead, so they made other batches in this stretch than it trained on.
  const double each_batch = 1 / static_cast<double>(std::max<std::uint64_t>(usage.batches, 1));
  StepCosts costs = {
      .sample = Work{usage.sample.cpu, usage.sample.serial} * each_batch,
      .gather = Work{usage.gather.cpu + usage.read.cpu, usage.gather.serial + usage.read.serial} * each_batch,
      .compute = Work{usage.compute.cpu, usage.compute.serial} * each_step,
      .other = (usage.other + usage.sync) * each_step,
      .batch_bytes = static_cast<double>(outcome.batch_bytes)};
  if (!usage.gpu) return costs;
  costs.on_gpu = true;
  costs.compute = Work{usage.gpu->issuing, usage.gpu->issuing} * each_step;
  // Where the kernels' own time is hidden in the gaps between launches, and was not found, it is taken as
  // half.
  const GpuUsage& gpu = *usage.gpu;
  const bool has_gaps = waits_for_launches(gpu.issuing, gpu.computing);
  costs.gpu = (has_gaps ? gpu.working.value_or(gpu.computing / 2) : gpu.computing) * each_step;
  costs.gpu_draws = outcome.batch.drawn_on_device;
  if (costs.gpu_draws) costs.draw_wait = std::max(usage.sample.busy - usage.sample.cpu, 0.0) * each_batch;
  costs.copy = usage.gpu->copying * each_step;
  return costs;
}

double step_seconds(const StepCosts& costs, const RuntimeConfig& runtime, std::size_t cpus) {
  const std::size_t threads = runtime.thread_count(cpus);
  const PipelineLimits limits = runtime.pipeline_limits(threads, costs.on_gpu);
  const auto cores = static_cast<double>(std::min(threads, cpus));
  const auto slots = static_cast<double>(limits.slots_for(static_cast<std::size_t>(costs.batch_bytes)));
  const double producer_cores = limits.consumer_helps || threads > cpus ? cores : std::max(cores - 1, 1.0);
  const double producers = std::min({static_cast<double>(limits.producers), slots, producer_cores});

  const Work batch = costs.sample + costs.gather;
  const double trainer = costs.compute.seconds_on(cores) + costs.other;
  // Producers take cores from the trainer only while it could use them all.
  const double shared = trainer > 0 ? (trainer - costs.compute.serial - costs.other) / trainer : 0;
  const double round_trip =
      batch.seconds_on(producer_cores) + costs.draw_wait + std::max(trainer, costs.copy);
  return std::max({(batch.cpu + costs.compute.cpu + costs.other) / cores,
                   (batch.seconds_on(producer_cores / producers) + costs.draw_wait) / producers,
                   trainer + shared * batch.cpu / cores, trainer + (costs.gpu_draws ? costs.sample.cpu : 0),
                   costs.gpu, costs.copy, round_trip / slots, (costs.copy + costs.gpu) / slots});
}

}  // namespace gnntrain
