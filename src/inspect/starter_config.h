#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gnntrain {

enum class StarterTask { guessed, links, rows, graphs };

struct StarterOptions {
  StarterTask task = StarterTask::guessed;
  std::string label;  // TABLE.COLUMN or COLUMN. Empty: guess.
  std::string encoding = "auto";
  std::string forecast;  // NODES:TABLE, in place of a label.
  std::string window;
};

struct StarterConfig {
  std::string text;
  bool is_settled = true;  // If not, it has no edges until the user settles a doubt.
};

// A commented config for the data at these paths, which it names by their absolute paths. Warns of each
// doubt. Throws DataError if they hold nothing to predict, and ConfigError for options that do not fit them.
StarterConfig starter_config(std::vector<std::filesystem::path> paths, const StarterOptions& options = {});

}  // namespace gnntrain
