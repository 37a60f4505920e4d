#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace gnntrain {

struct CommandWords {
  std::string name;
  std::string summary;
  std::vector<std::pair<std::string, std::string>> options;  // Each long name, and what it does.
  bool takes_keys = false;
};

// Scripts that complete the commands, their options, the config's keys and files. The first command is the
// one that need not be named.
std::string bash_completion(std::span<const CommandWords> commands);
std::string zsh_completion(std::span<const CommandWords> commands);

}  // namespace gnntrain
