#pragma once

#include <filesystem>
#include <vector>

#include "dataset/data_config.h"

namespace gnntrain {

// The files that a config names, with patterns and folders expanded and an archive in place of its members.
// Those that are not there are left out.
std::vector<std::filesystem::path> input_files(const DataConfig& data);

}  // namespace gnntrain
