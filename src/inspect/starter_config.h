#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gnntrain {

enum class StarterTask { guessed, links, rows };

// A commented config for the data at these paths, which it names by their absolute paths. Throws DataError if
// they hold no graph with labels.
std::string starter_config(std::vector<std::filesystem::path> paths, StarterTask task = StarterTask::guessed);

}  // namespace gnntrain
