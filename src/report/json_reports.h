// The run folder's JSON. Scripts read it, so a field is never renamed or removed.
#pragma once

#include <string>

#include "report/run_summary.h"
#include "task/probe.h"

namespace gnntrain {

// A line of metrics.jsonl, without its newline. `seconds` have passed since the program started.
std::string metrics_line(const EpochRecord& record, double seconds);

std::string scores_json(const std::optional<Scores>& val, const std::optional<Scores>& test,
                        const std::optional<LinkProtocol>& protocol, const std::optional<Probe>& probe);
std::string result_json(const RunSummary& run);

}  // namespace gnntrain
