// A run and its analysis, for people and for programs.
#pragma once

#include <string>

#include "report/run_summary.h"
#include "task/diagnostics.h"

namespace gnntrain {

// What a person reads of a run.

// A gain and the ends of its interval, all in the notation that suits the largest. Missing ends are "-".
struct GainText {
  std::string value, low, high;
};
GainText gain_text(const Gain& gain);

// Each is one line, without its newline.
std::string data_line(const DataCounts& data);
std::string epoch_line(const EpochRecord& record);

std::string scores_text(const std::optional<TrainScores>& train, const std::optional<Scores>& val,
                        const std::optional<Scores>& test);
// Those, after the verdicts and before the intervals and the baselines' scores.
std::string assessment_text(const std::optional<TrainScores>& train, const Assessment& assessment);
std::string summary_text(const RunSummary& run);
// `held_out` is the result of the run before it.
std::string refit_text(std::string_view held_out, Metric metric, const RunSummary& refit);

// The run folder's JSON. Scripts read it, so a field is never renamed or removed.

// A line of metrics.jsonl, without its newline. `seconds` have passed since the program started.
std::string metrics_line(const EpochRecord& record, double seconds);

std::string scores_json(const Assessment& assessment, const DataCounts& data,
                        const std::optional<Probe>& probe);
std::string diagnostics_json(const Diagnostics& diagnostics);
std::string result_json(const RunSummary& run);
// The result of the `held_out` run, with what its refit adds.
std::string refit_result_json(std::string_view held_out, const RunSummary& refit);

}  // namespace gnntrain
