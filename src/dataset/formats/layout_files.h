// Finding a layout's files by name, whether or not they are compressed.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace gnntrain {

// Sorted, and without hidden entries or those that macOS adds to archives. Empty if this is no folder.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

bool is_folder(const std::filesystem::path& path);

// The entry with the same `plain_name` as `name`. A plain file is preferred to its compressed copy.
std::optional<std::filesystem::path> find_file(const std::filesystem::path& folder, std::string_view name);

// The same, but its absence is a DataError.
std::filesystem::path require_file(const std::filesystem::path& folder, std::string_view name);

}  // namespace gnntrain
