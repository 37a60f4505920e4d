// A run and its analysis, for people and for programs.
#pragma once

#include <string>

#include "report/run_summary.h"

namespace gnntrain {

// What a person reads of a run.

// Each is one line, without its newline.
std::string data_line(const DataCounts& data);
std::string epoch_line(const EpochRecord& record);

std::string scores_text(const std::optional<TrainScores>& train, const std::optional<Scores>& val,
                        const std::optional<Scores>& test);
std::string summary_text(const RunSummary& run);

// The run folder's JSON. Scripts read it, so a field is never renamed or removed.

// A line of metrics.jsonl, without its newline. `seconds` have passed since the program started.
std::string metrics_line(const EpochRecord& record, double seconds);

std::string scores_json(const std::optional<Scores>& val, const std::optional<Scores>& test,
                        const std::optional<Baseline>& baseline, const std::optional<Probe>& probe);
std::string result_json(const RunSummary& run);

}  // namespace gnntrain
