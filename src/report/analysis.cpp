#include "report/analysis.h"

#include "experiment/placement.h"
#include "report/rank_report.h"

namespace gnntrain {

Analysis analyze(const RunSummary& run, const Experiment& experiment, const Task& task,
                 const Backend& backend, const Trace& trace) {
  const Outcome& outcome = run.outcome;
  const std::optional<GpuInfo> gpu = backend.gpu();
  const Situation situation = {.outcome = outcome,
                               .experiment = experiment,
                               .shape = task.shape(),
                               .halves = host_table(task.dataset().features[0].dense).halves,
                               .features_would_fit = gpu && features_fit(experiment, task, *gpu),
                               .has_bf16 = backend.has_bf16(),
                               .plan = [&](const Experiment& other) { return plan_step(other, task); }};
  std::vector<Finding> findings = find_all(outcome, experiment.runtime, run.load_seconds);
  if (const std::optional<Finding> straggler = straggler_finding(outcome.ranks))
    findings.insert(findings.begin(), *straggler);
  return {judge_ranks(outcome.ranks).value_or(judge(outcome.settled(), outcome.cores())), findings,
          advise(situation), gpu_outlook(outcome), few_steps(make_tracks(trace.events(), outcome.gpu_spans))};
}

}  // namespace gnntrain
