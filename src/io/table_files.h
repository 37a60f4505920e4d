#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace gnntrain {

// The files of a table. Each path is a file, a member of an archive, a glob or a folder; the last two give
// their files sorted by name. In a glob, `**` stands for any number of folders. In a folder, names that start
// with '.' or '_' (_SUCCESS, checksums) are no part of the table. Throws DataError for a path that gives no
// file, and for a table that keeps its old versions.
std::vector<std::filesystem::path> table_files(std::span<const std::filesystem::path> paths);

}  // namespace gnntrain
