#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "report/html/run.h"

namespace gnntrain::html {

// Names each run by as little of the end of its path as tells it from the others.
// Throws DataError for a folder that is no run, and for a damaged file.
std::vector<Run> read_runs(std::span<const std::filesystem::path> folders);

// The folders, with the runs of each sweep in the place of its own.
std::vector<std::filesystem::path> with_runs_of_sweeps(std::span<const std::filesystem::path> folders);

// One HTML document about at least one run. It has no script and loads nothing, and the same runs give the
// same bytes.
std::string page(std::span<const Run> runs);

}  // namespace gnntrain::html
