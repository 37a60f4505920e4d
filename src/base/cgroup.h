// This process's control groups, v1 and v2. /proc and /sys are looked for under `root`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gnntrain {

// The folders of its groups for a controller such as "cpu", and of their visible ancestors.
std::vector<std::filesystem::path> cgroup_folders(const std::string& controller,
                                                  const std::filesystem::path& root);

}  // namespace gnntrain
