#include "inspect/user_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "dataset/formats/layout_files.h"
#include "io/compression.h"
#include "io/table_files.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string ending_of(const fs::path& file) { return fs::path(plain_name(file)).extension().string(); }

// A JSON table starts with a row, and a feature file with an id and its list.
bool is_matrix(const fs::path& file) {
  if (ending_of(file) != ".json") return is_among(ending_of(file), {".npy", ".npz"});
  constexpr std::size_t kSniffedBytes = 4096;
  const SharedArray<char> bytes = read_unpacked(file, kSniffedBytes);
  std::string start(bytes.data(), std::min(bytes.size(), kSniffedBytes));
  std::erase_if(start, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return start.starts_with("{\"") && start.find("\":[") == start.find("\":") &&
         start.find("}{") == start.npos;
}

std::string family_of(const fs::path& file) {
  std::string name = file.filename().string();
  if (name.starts_with("part-")) name = "part-";
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return (file.parent_path() / name).string();
}

bool is_value_in(const std::vector<TableProfile>& tables, const std::string& text) {
  return std::ranges::any_of(tables, [&](const TableProfile& table) {
    return std::ranges::any_of(table.columns, [&](const ColumnProfile& column) {
      return column.values.find(text) != StringIndex::kAbsent;
    });
  });
}

// A doubtful header is a row of data if it names what other rows name.
void settle_headers(std::vector<TableProfile>& tables) {
  for (TableProfile& table : tables) {
    if (table.config.format.header != true) continue;
    const auto is_value = [&](const ColumnProfile& column) { return is_value_in(tables, column.name); };
    const bool starts_with_id = table.is_key(0) && is_value(table.columns[0]);
    if (!starts_with_id && std::ranges::count_if(table.columns, is_value) < 2) continue;
    table.config.format.header = false;
    table = profile_table(table.config);
  }
}

}  // namespace

bool is_no_data(const fs::path& file) {
  std::error_code ignored;
  const bool is_of_a_run = fs::exists(file.parent_path() / "metrics.jsonl", ignored) &&
                           fs::exists(file.parent_path() / "config.yaml", ignored);
  return is_of_a_run ||
         is_among(fs::path(plain_name(file)).stem().string(), {"readme", "license", "licence"}) ||
         is_among(ending_of(file), {".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".svg", ".yaml", ".yml",
                                    ".toml", ".py", ".ipynb", ".sh", ".log", ".crc", ".safetensors"});
}

UserFiles read_user_files(std::span<const fs::path> paths) {
  const std::set<fs::path> named(paths.begin(), paths.end());
  std::set<fs::path> seen;
  UserFiles found;
  std::map<std::string, std::vector<fs::path>> families;
  for (const fs::path& file : table_files(paths)) {
    if (!seen.insert(file).second || (!named.contains(file) && is_no_data(file))) continue;
    (is_matrix(file) ? found.matrices : families[family_of(file)]).push_back(file);
  }
  for (const auto& [family, files] : families) {
    try {
      TableProfile table = profile_table({files});
      if (table.rows == 0) throw DataError({table.file}, "it has no rows", "check that the file is complete");
      found.tables.push_back(std::move(table));
    } catch (const DataError& error) {
      if (named.contains(files[0])) throw;
      const Place& place = error.place();
      found.notes.push_back(fmt::format("{}{} is left out: {}.", place.file,
                                        place.line > 0 ? fmt::format(":{}", place.line) : "", error.what()));
    }
  }
  settle_headers(found.tables);
  return found;
}

}  // namespace gnntrain
