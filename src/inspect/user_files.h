// Sorts the files that a user points at into tables and others.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "inspect/table_profile.h"

namespace gnntrain {

struct UserFiles {
  std::vector<TableProfile> tables;             // By their names, which differ.
  std::vector<std::filesystem::path> matrices;  // They may be feature files.
  std::vector<std::string> passed_over;         // The names of those that hold no data.
  std::vector<std::string> notes;               // A sentence on each thing that the user should check.
};

// Such as a README, a picture, or a file of a run.
bool is_no_data(const std::filesystem::path& file);

// Each path is a file, a glob or a folder. Partitions are parts of one table, and so are files whose names
// differ only in digits or in their side of a split. An unreadable file is a DataError if it is named or in
// another encoding, and otherwise a note.
UserFiles read_user_files(std::span<const std::filesystem::path> paths, const std::string& encoding);

// `wanted`, with a number after it if it is among `taken`, to which it is added.
std::string new_name(const std::string& wanted, std::set<std::string>& taken);

// How the note ends that says so of the files of a split.
inline constexpr std::string_view kSplitAnew = "are read as one table, whose split is made anew.";

// The side of a split that a file or its folder is named after: train, val or test, or else `path`.
std::string side_by_name(const std::filesystem::path& file);

}  // namespace gnntrain
