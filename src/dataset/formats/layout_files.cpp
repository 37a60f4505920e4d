#include "dataset/formats/layout_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "io/input_log.h"

namespace gnntrain {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  InputLog::note(InputKind::folder, folder);
  if (!is_folder(folder)) return {};
  std::vector<fs::path> entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry.path());
  }
  if (error) {
    throw DataError({folder.string()}, "cannot list this folder: " + error.message(),
                    "check its permissions");
  }
  std::ranges::sort(entries);
  return entries;
}

std::optional<fs::path> find_file(const fs::path& folder, std::string_view name) {
  for (const fs::path& entry : list_folder(folder)) {
    if (plain_name(entry) == plain_name(name)) return entry;
  }
  return std::nullopt;
}

fs::path require_file(const fs::path& folder, std::string_view name) {
  if (const auto found = find_file(folder, name)) return *found;
  throw DataError({folder.string()}, fmt::format("there is no {} here, compressed or not", name),
                  "download or copy the whole data set again");
}

}  // namespace gnntrain
