// What a person reads of a run.
#pragma once

#include <string>

#include "report/run_summary.h"

namespace gnntrain {

// Each is one line, without its newline.
std::string data_line(const DataCounts& data);
std::string epoch_line(const EpochRecord& record);

std::string scores_text(const std::optional<TrainScores>& train, const std::optional<Scores>& val,
                        const std::optional<Scores>& test);
// What follows those for links: the baseline, and how both were measured. Empty without a protocol.
std::string protocol_text(const std::optional<LinkProtocol>& protocol);
std::string summary_text(const RunSummary& run);

}  // namespace gnntrain
