// Sorts the files that a user points at into tables and others.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "inspect/table_profile.h"

namespace gnntrain {

struct UserFiles {
  std::vector<TableProfile> tables;
  std::vector<std::filesystem::path> matrices;  // They may be feature files.
  std::vector<std::string> notes;               // A sentence on each file that could not be read.
};

// Such as a README, a picture, or a file of a run.
bool is_no_data(const std::filesystem::path& file);

// Each path is a file, a glob or a folder. Files whose names differ only in digits are parts of one table. An
// unreadable file is a DataError if it is named, and a note if it lies in a folder.
UserFiles read_user_files(std::span<const std::filesystem::path> paths);

}  // namespace gnntrain
