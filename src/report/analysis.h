// All that the utilization report concludes from a run.
#pragma once

#include "report/advice.h"
#include "report/findings.h"
#include "report/run_summary.h"
#include "report/tracks.h"
#include "report/verdict.h"

namespace gnntrain {

struct Analysis {
  Verdict verdict;
  std::vector<Finding> findings;
  std::vector<Advice> advice;
  std::optional<GpuOutlook> outlook;
  std::optional<StepTimeline> timeline;
};

// Samples a few trial batches, so call it within the run's thread budget.
Analysis analyze(const RunSummary& run, const Experiment& experiment, const Task& task,
                 const Backend& backend, const Trace& trace);

std::string utilization_text(const RunSummary& run, const Analysis& analysis);
std::string utilization_json(const RunSummary& run, const Analysis& analysis);

}  // namespace gnntrain
