// A run's decision.json, which it has only with task.threshold or task.calibrate.
#pragma once

#include <filesystem>

#include "task/decision.h"

namespace gnntrain {

void save_decision(const Decision& decision, const std::filesystem::path& folder);

// For a model with this many outputs. Throws DataError if the file is damaged.
Decision read_decision(const std::filesystem::path& folder, std::size_t outputs);

}  // namespace gnntrain
