#include "report/findings.h"

#include <fmt/core.h>

#include <cmath>

#include "base/number_text.h"
#include "report/queue_model.h"
#include "report/verdict.h"

namespace gnntrain {
namespace {

using Findings = std::vector<Finding>;

void find_idle_cores(const Outcome& outcome, Findings& findings) {
  constexpr double kLeastIdleShare = 0.2;
  const Usage usage = outcome.settled();
  const auto cpus = static_cast<double>(outcome.cpus);
  const double idle = cpus - working_cores(usage);
  if (idle < kLeastIdleShare * cpus || outcome.threads > outcome.cpus) return;
  const char* cause =
      waits_for_disk(usage)                                     ? "the stages waited for the disk"
      : outcome.threads < outcome.cpus                          ? "runtime.threads allows fewer"
      : usage.gpu && usage.compute.starved < usage.compute.busy ? "the GPU needs no more batches"
      : outcome.cpus == 1           ? "other processes had it, or the run waited for the disk"
      : outcome.queue_capacity == 0 ? "without prefetch the stages take turns"
                                    : "the stages cannot use more, or other processes had them";
  findings.push_back({"idle_cores", fmt::format("{:.1f} of {} went unused: {}.", idle,
                                                counted(outcome.cpus, "CPU"), cause)});
}

void find_gain_from_cpus(const Outcome& outcome, const RuntimeConfig& runtime, Findings& findings) {
  constexpr double kWorthSaying = 1.3;
  if (outcome.threads < outcome.cpus || waits_for_disk(outcome.settled())) return;
  const StepCosts costs = measured_costs(outcome);
  RuntimeConfig all_cpus = runtime;
  all_cpus.threads.reset();
  const double gain =
      step_seconds(costs, all_cpus, outcome.cpus) / step_seconds(costs, all_cpus, 2 * outcome.cpus);
  if (!(gain >= kWorthSaying)) return;
  findings.push_back({"more_cpus", fmt::format("With {} CPUs it would be up to {:.1f} times as fast.",
                                               2 * outcome.cpus, gain)});
}

void find_system_limits(const Outcome& outcome, Findings& findings) {
  constexpr double kNoticeable = 0.05;
  const bool is_disk_bound = waits_for_disk(outcome.settled());
  if (outcome.threads > outcome.cpus && !is_disk_bound) {
    findings.push_back(
        {"too_many_threads", fmt::format("{} threads take turns on {}, and wait for each other.",
                                         outcome.threads, counted(outcome.cpus, "CPU"))});
  }
  if (outcome.throttled_seconds.value_or(0) > kNoticeable * outcome.usage.wall) {
    findings.push_back({"throttled", fmt::format("The cgroup's CPU quota held its processes back for {}.",
                                                 duration_text(outcome.throttled_seconds.value_or(0)))});
  }
  if (outcome.page_faults.major > outcome.usage.steps) {
    findings.push_back(
        {"disk",
         fmt::format("{} had to wait for the disk: the edges and features were not all in memory.{}",
                     counted(outcome.page_faults.major, "page fault"),
                     is_disk_bound ? " Give the job more memory, put the data and data.cache_dir on a "
                                     "faster disk, or halve the features with data.feature_dtype=float16."
                                   : "")});
  }
}

}  // namespace

Findings find_all(const Outcome& outcome, const RuntimeConfig& runtime, double load_seconds) {
  constexpr std::uint64_t kLeastSteadySteps = 10;
  Findings findings;
  find_system_limits(outcome, findings);
  find_idle_cores(outcome, findings);
  find_gain_from_cpus(outcome, runtime, findings);
  if (outcome.eval_seconds > outcome.usage.wall / 2) {
    findings.push_back(
        {"evaluation",
         fmt::format("Evaluation took {}, beside {} of training; train.eval_every makes it rarer.",
                     duration_text(outcome.eval_seconds), duration_text(outcome.usage.wall))});
  }
  if (load_seconds > outcome.usage.wall) {
    findings.push_back({"loading", fmt::format("Loading took {}, which is longer than training.",
                                               duration_text(load_seconds))});
  }
  if (outcome.usage.steps < Outcome::kWarmUpSteps + kLeastSteadySteps) {
    findings.push_back({"short_run", "The run is too short for these figures to be firm."});
  }
  return findings;
}

std::optional<GpuOutlook> gpu_outlook(const Outcome& outcome) {
  const StepCosts costs = measured_costs(outcome);
  const double batch = costs.sample.cpu + costs.gather.cpu;
  const double trainer = costs.compute.seconds_on(static_cast<double>(outcome.cores()));
  if (costs.on_gpu || batch <= 0 || trainer <= 0 || waits_for_disk(outcome.settled())) return std::nullopt;
  const auto cores_for = [&](double times) {
    return 1 + static_cast<std::size_t>(std::ceil(batch / trainer * times));
  };
  GpuOutlook outlook = {1 / batch, cores_for(10), cores_for(50)};
  outlook.text = fmt::format(
      "One core makes {:.{}f} batches a second. By extrapolation, a trainer 10 times as "
      "fast as this "
      "one needs {} cores to feed it, and one 50 times as fast needs {}; fewer if the features fit on the "
      "GPU.",
      1 / batch, batch > 0.1 ? 1 : 0, grouped(outlook.cores_for_10x), grouped(outlook.cores_for_50x));
  return outlook;
}

}  // namespace gnntrain
