// Where the parts of the program lie that are loaded only when a run needs them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace gnntrain {

// The path of gnntrain-NAME.so, if this build has it. `built_in` is its folder within a build.
std::optional<std::filesystem::path> find_module(const std::string& name, const std::string& built_in);

}  // namespace gnntrain
