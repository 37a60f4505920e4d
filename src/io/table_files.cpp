#include "io/table_files.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "io/compression.h"
#include "io/input_log.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::status(path, error).type() != fs::file_type::not_found;
}

// Folders that exist stand for themselves, even with brackets in their names.
std::string glob_pattern(const fs::path& path) {
  fs::path prefix;
  fs::path pattern;
  for (const fs::path& part : path) {
    prefix /= part;
    const bool is_literal = is_present(prefix);
    std::string escaped;
    for (const char c : part.string()) {
      if (is_literal && std::string_view("*?[\\").find(c) != std::string_view::npos) escaped += '\\';
      escaped += c;
    }
    pattern /= escaped;
  }
  return pattern.string();
}

std::vector<fs::path> matches(const fs::path& path) {
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> release(&found, globfree);
  if (glob(glob_pattern(path).c_str(), GLOB_NOSORT, nullptr, &found) != 0) return {};
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths);
  return paths;
}

bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('_'); }

// The folders that match, and all below them. One that links lead to in several ways comes once.
std::vector<fs::path> folders_from(const fs::path& pattern) {
  std::vector<fs::path> folders;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored) && seen.insert(fs::canonical(path, ignored)).second)
      folders.push_back(path);
  };
  std::ranges::for_each(matches(pattern), add);
  for (std::size_t done = 0; done < folders.size();) {
    for (const fs::path& entry : matches(folders[done++] / "*")) {
      if (!is_hidden(entry)) add(entry);
    }
  }
  return folders;
}

// As `matches`, but `**` stands for any number of folders, or none. What lies in a folder that matches is not
// listed again.
std::vector<fs::path> deep_matches(const fs::path& pattern) {
  const auto stars = std::find(pattern.begin(), pattern.end(), fs::path("**"));
  if (stars == pattern.end() || std::next(stars) == pattern.end()) return matches(pattern);
  const fs::path above = std::accumulate(pattern.begin(), stars, fs::path(), std::divides());
  const fs::path below = std::accumulate(std::next(stars), pattern.end(), fs::path(), std::divides());
  std::set<fs::path> found;
  for (const fs::path& folder : folders_from(above.empty() ? "." : above)) {
    for (const fs::path& match : deep_matches(folder / below)) found.insert(match);
  }
  std::vector<fs::path> outermost;
  for (const fs::path& match : found) {
    if (outermost.empty() || !match.native().starts_with((outermost.back() / "").native()))
      outermost.push_back(match);
  }
  return outermost;
}

// Such a table keeps the files of its earlier versions, and only its log says which of them count.
void refuse_versioned_table(const fs::path& folder) {
  for (const auto& [mark, name] : {std::pair{"_delta_log", "Delta Lake"},
                                   {".hoodie", "Hudi"},
                                   {"metadata/*.metadata.json", "Iceberg"}}) {
    if (!is_present(folder / *fs::path(mark).begin()) || matches(folder / mark).empty()) continue;
    throw DataError(
        {folder.string()},
        fmt::format("this is a table of {}, whose folder may also hold rows that were deleted", name),
        "export its present version as plain Parquet files");
  }
}

void add_files(const fs::path& path, std::vector<fs::path>& files) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    files.push_back(path);
    return;
  }
  refuse_versioned_table(path);
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const char initial = entry.path().filename().string().front();
    if (initial != '.' && initial != '_') entries.push_back(entry.path());
  }
  if (error) {
    throw DataError({path.string()}, fmt::format("cannot list this folder: {}", error.message()),
                    "check its permissions");
  }
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) add_files(entry, files);
}

void add_matches(const fs::path& pattern, std::vector<fs::path>& files) {
  fs::path checked;
  for (const fs::path& match : deep_matches(pattern)) {
    fs::path folder = match.parent_path();
    while (folder.filename().native().find('=') != std::string::npos) folder = folder.parent_path();
    if (folder != std::exchange(checked, folder)) refuse_versioned_table(folder);
    if (is_hidden(pattern) || !is_hidden(match)) add_files(match, files);
  }
}

const char* why_empty(const fs::path& path) {
  if (is_present(path)) return "this folder holds no files";
  const bool is_glob = path.filename().string().find_first_of("*?[") != std::string::npos ||
                       path.string().find('*') != std::string::npos;
  return is_glob ? "this pattern matches no file" : "there is no such file or folder";
}

}  // namespace

std::vector<fs::path> table_files(std::span<const fs::path> paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    InputLog::note(InputKind::table, path);
    const std::size_t before = files.size();
    (is_present(path) || archive_of(path) ? add_files : add_matches)(path, files);
    if (files.size() == before) {
      throw DataError({path.string()}, why_empty(path),
                      "check the path; in a config file, it is relative to that file");
    }
  }
  return files;
}

}  // namespace gnntrain
