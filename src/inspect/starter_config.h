#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gnntrain {

enum class StarterTask { guessed, links, rows };

struct StarterOptions {
  StarterTask task = StarterTask::guessed;
  std::string label;  // TABLE.COLUMN or COLUMN. Empty: guess.
  std::string encoding = "auto";
};

// A commented config for the data at these paths, which it names by their absolute paths. Throws DataError if
// they hold no graph with labels.
std::string starter_config(std::vector<std::filesystem::path> paths, const StarterOptions& options = {});

}  // namespace gnntrain
