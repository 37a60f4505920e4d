#include "inspect/user_files.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "dataset/formats/layout_files.h"
#include "dataset/table_schema.h"
#include "io/compression.h"
#include "io/table_files.h"
#include "table/open_table.h"
#include "table/partitions.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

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

bool is_side_word(const std::string& word) {
  return is_among(word, {"train", "training", "val", "valid", "validation", "dev", "test", "testing"});
}

bool is_partition(const fs::path& file) {
  return file.filename().native().starts_with("part-") || above_partitions(file) != file.parent_path();
}

// As a type may be named.
std::string as_type_name(std::string_view name) {
  const std::string kept = foreign_key_name("", std::string(name));
  const std::size_t first = kept.find_first_not_of('_');
  return first == kept.npos ? "table" : kept.substr(first, kept.find_last_not_of('_') + 1 - first);
}

// Without the endings that only tell the format.
std::string bare_name(const fs::path& file) {
  if (is_partition(file)) return above_partitions(file).filename().string();
  fs::path name = file.filename().string().substr(0, plain_name(file).size());
  while (
      is_among(ending_of(name), {".csv", ".tsv", ".txt", ".dat", ".tab", ".parquet", ".pq", ".json", ".jsonl",
                                 ".ndjson", ".feather", ".arrow", ".zip", ".gzip", ".snappy", ".zstd"}))
    name = name.stem();
  return name.string();
}

Words name_words(const fs::path& file) { return words_of(bare_name(file), true); }

// The same for the files that may be parts of one table.
std::string family_of(const fs::path& file) {
  if (is_partition(file)) return above_partitions(file).string();
  Words words = name_words(file);
  std::erase_if(words, [](const std::string& word) {
    return is_side_word(word) || (word[0] >= '0' && word[0] <= '9');
  });
  return fmt::format("{}/{}{}", file.parent_path().string(), fmt::join(words, "_"), ending_of(file));
}

// The words that all the files' names have, or else the name of their folder.
std::string name_of(const std::vector<fs::path>& files) {
  if (files.size() == 1 || is_partition(files[0])) return as_type_name(bare_name(files[0]));
  Words words = name_words(files[0]);
  for (const fs::path& file : files) {
    const Words own = name_words(file);
    std::erase_if(words, [&](const std::string& word) { return std::ranges::count(own, word) == 0; });
  }
  return as_type_name(words.empty() ? files[0].parent_path().filename().string()
                                    : fmt::format("{}", fmt::join(words, "_")));
}

// Lines of whole numbers, which differ in their length and in their first number.
bool holds_lists(std::string_view start) {
  std::set<std::size_t> lengths;
  std::set<std::string_view> firsts;
  for (std::size_t end = start.find('\n'); end != start.npos;
       start.remove_prefix(end + 1), end = start.find('\n')) {
    const std::string_view line = start.substr(0, end);
    const Words numbers = words_of(line, true);
    if (numbers.empty()) continue;
    if (line.find_first_not_of("0123456789 \r") != line.npos ||
        !firsts.insert(line.substr(0, line.find(' '))).second)
      return false;
    lengths.insert(numbers.size());
  }
  return lengths.size() > 2;
}

// What the start of a list of edges says of it, as KONECT, SNAP and LightGCN write them.
void read_start(const fs::path& file, TableSource& source) {
  constexpr std::size_t kSniffedBytes = std::size_t{1} << 16;
  const SharedArray<char> bytes = read_unpacked(file, kSniffedBytes);
  const std::string_view start(bytes.data(), std::min(bytes.size(), kSniffedBytes));
  const std::string_view line = start.substr(0, start.find('\n'));
  source.config.format.has_lists = holds_lists(start);
  if (source.config.format.has_lists || (line.starts_with('%') && has_word(line, {"bip"}))) {
    source.sides = Sides::two;
  } else if (line.starts_with('%') ? has_word(line, {"sym", "asym"})
                                   : line.starts_with('#') && has_word(line, {"graph"})) {
    source.sides = Sides::one;
  }
}

std::vector<std::string> names_in(const TableProfile& table) {
  std::vector<std::string> names;
  for (const ColumnProfile& column : table.columns) names.push_back(fold_name(column.name));
  std::ranges::sort(names);
  return names;
}

class FileReader {
 public:
  FileReader(std::span<const fs::path> paths, const std::string& encoding)
      : named_(paths.begin(), paths.end()), encoding_(encoding) {
    std::set<fs::path> seen;
    for (const fs::path& file : table_files(paths)) {
      if (seen.insert(file).second) attempt(file, [&] { sort(file); });
    }
    for (const auto& [family, files] : families_)
      attempt(files[0], [&, &files = files] { add_family(files); });
  }

  UserFiles finish() { return std::move(found_); }

 private:
  void attempt(const fs::path& file, FunctionRef<void()> read) {
    try {
      read();
    } catch (const DataError& error) {
      const bool is_table = is_among(ending_of(file), {".csv", ".tsv"}) || named_.contains(file);
      const bool needs_encoding = error.fix().find("data.nodes.encoding") != std::string::npos;
      if (needs_encoding && is_table)
        throw DataError(error.place(), error.what(),
                        "save it as UTF-8, or name its encoding, as in --encoding windows-1252");
      if (named_.contains(file)) throw;
      const Place& place = error.place();
      found_.notes.push_back(fmt::format("{}{} is left out: {}.", place.file,
                                         place.line > 0 ? fmt::format(":{}", place.line) : "", error.what()));
    }
  }

  void sort(const fs::path& file) {
    if (!named_.contains(file) && is_no_data(file))
      return found_.passed_over.push_back(file.filename().string());
    if (is_matrix(file)) return found_.matrices.push_back(file);
    if (has_word(file.filename().string(), {"submission"}))
      return found_.notes.push_back(fmt::format(
          "{} is left out: it shows the form of an answer, and has no true labels.", file.string()));
    const std::vector<StoredTable> stored =
        is_partition(file) ? std::vector<StoredTable>() : list_tables(file);
    if (stored.empty()) families_[family_of(file)].push_back(file);
    for (const StoredTable& table : stored) add_stored(file, table);
  }

  void add_stored(const fs::path& file, const StoredTable& stored) {
    TableSource source = {.name = as_type_name(stored.name), .declared = stored};
    source.config.path = {file};
    source.config.format.table = stored.name;

    TableProfile table = stored.unused_because.empty() ? profile_table(source) : TableProfile();
    if (table.rows > 0) return found_.tables.push_back(std::move(table));
    found_.notes.push_back(
        fmt::format("{}[{}] is left out: {}.", file.string(), stored.name,
                    stored.unused_because.empty() ? "it has no rows" : stored.unused_because));
  }

  TableSource source_of(const std::vector<fs::path>& files) const {
    TableSource source = {.name = name_of(files)};
    source.config.path = files;
    if (encoding_ != kDetectEncoding && format_of(files[0], {}) != TableFormat::columnar &&
        !is_plainly_utf8(files[0]))
      source.config.format.encoding = encoding_;
    read_start(files[0], source);
    return source;
  }

  void add_family(const std::vector<fs::path>& files) {
    if (files.size() == 1 || is_partition(files[0])) return add(profile_table(source_of(files)));
    const bool are_sides = std::ranges::any_of(
        files, [](const fs::path& file) { return std::ranges::any_of(name_words(file), is_side_word); });
    std::map<std::vector<std::string>, std::vector<fs::path>> by_columns;
    for (const fs::path& file : files)
      attempt(file,
              [&] { by_columns[names_in(profile_table(source_of({file}), {.rows = 1}))].push_back(file); });
    std::erase_if(by_columns, [](const auto& entry) { return entry.first.empty(); });
    if (by_columns.empty()) return;
    // The rows to predict for lack the label.
    const auto &first = *by_columns.begin(), &last = *by_columns.rbegin();
    if (are_sides && by_columns.size() == 2 && !first.first.back().empty() &&
        (std::ranges::includes(first.first, last.first) || std::ranges::includes(last.first, first.first))) {
      const bool is_wider = first.first.size() > last.first.size();
      std::vector<fs::path> both = (is_wider ? first : last).second;
      std::ranges::copy((is_wider ? last : first).second, std::back_inserter(both));
      TableSource source = source_of(both);
      source.config.format.allows_absent_columns = true;
      return add(profile_table(source));
    }
    for (const auto& [columns, alike] : by_columns)
      attempt(alike[0], [&, &alike = alike] { add_alike(alike, are_sides); });
  }

  // Files that each number their own rows are tables of their own.
  void add_alike(const std::vector<fs::path>& files, bool are_sides) {
    TableProfile table = profile_table(source_of(files));
    if (files.size() > 1 && fold_name(table.columns[0].name) == "id" && !table.columns[0].is_key()) {
      std::vector<TableProfile> own;
      for (const fs::path& file : files) own.push_back(profile_table(source_of({file})));
      if (std::ranges::all_of(own, [](const TableProfile& each) { return each.columns[0].is_unique(); })) {
        for (TableProfile& each : own) add(std::move(each));
        return;
      }
    }
    if (files.size() > 1 && are_sides) {
      found_.notes.push_back(
          fmt::format("{} and {} {}", files[0].string(), files[1].filename().string(), kSplitAnew));
    }
    add(std::move(table));
  }

  void add(TableProfile table) {
    if (table.rows == 0) throw DataError({table.file}, "it has no rows", "check that the file is complete");
    if (table.find("_labels") && table.find("_start") && table.find("_end")) {
      throw DataError(
          {table.file},
          "this is Neo4j's APOC export of nodes and relationships in one file, which gnntrain does not read",
          "export it with bulkImport: true, or as GraphML");
    }
    const auto [original, is_new] = originals_.emplace(
        std::tuple(table.name, table.rows, names_in(table), fs::path(table.file).parent_path()), table.file);
    if (is_new) return found_.tables.push_back(std::move(table));
    found_.notes.push_back(
        fmt::format("{} is left out: it seems to be a copy of {}.", table.file, original->second));
  }

  std::set<fs::path> named_;
  const std::string& encoding_;
  std::map<std::string, std::vector<fs::path>> families_;
  std::map<std::tuple<std::string, std::size_t, std::vector<std::string>, fs::path>, std::string> originals_;
  UserFiles found_;
};

// A doubtful header is a row of data if it names what other rows name. Ids come in the first columns.
void settle_headers(std::vector<TableProfile>& tables) {
  constexpr std::size_t kFirstColumns = 3;
  const auto first_columns = [&](const TableProfile& table) {
    return std::span(table.columns).first(std::min(kFirstColumns, table.columns.size()));
  };
  std::map<std::string_view, bool> is_value;
  for (const TableProfile& table : tables) {
    if (table.config.format.header != true) continue;
    for (const ColumnProfile& column : first_columns(table)) is_value[column.name] = false;
  }
  if (is_value.empty()) return;
  for (const TableProfile& table : tables) {
    for (const ColumnProfile& column : first_columns(table)) {
      for (std::size_t i = 0; i < column.values.size(); ++i) {
        if (const auto name = is_value.find(column.values[i]); name != is_value.end()) name->second = true;
      }
    }
  }
  std::vector<TableProfile*> headless;
  for (TableProfile& table : tables) {
    if (table.config.format.header != true) continue;
    const auto is_named = [&](const ColumnProfile& column) { return is_value[column.name]; };
    const auto is_own = [&](const ColumnProfile& column) {
      return std::ranges::any_of(table.columns, [&](const ColumnProfile& other) {
        return other.values.find(column.name) != StringIndex::kAbsent;
      });
    };
    if ((table.columns[0].is_key() && is_named(table.columns[0])) ||
        std::ranges::count_if(first_columns(table), is_named) > 1 ||
        (table.columns.size() <= kFirstColumns && std::ranges::any_of(table.columns, is_own)))
      headless.push_back(&table);
  }
  for (TableProfile* table : headless) {
    table->config.format.header = false;
    *table = profile_table(static_cast<const TableSource&>(*table));
  }
}

}  // namespace

bool is_no_data(const fs::path& file) {
  std::error_code ignored;
  const bool is_of_a_run = fs::exists(file.parent_path() / "metrics.jsonl", ignored) &&
                           fs::exists(file.parent_path() / "config.yaml", ignored);
  const std::string name = file.filename().string();
  return is_of_a_run || name.ends_with("-wal") || name.ends_with("-shm") || name.ends_with("-journal") ||
         fold_name(name).starts_with("readme.") ||
         is_among(fs::path(plain_name(file)).stem().string(), {"readme", "license", "licence"}) ||
         is_among(ending_of(file), {".md", ".rst", ".html", ".pdf", ".png", ".jpg", ".svg", ".yaml", ".yml",
                                    ".toml", ".py", ".r", ".ipynb", ".sh", ".log", ".crc", ".safetensors"});
}

std::string side_by_name(const fs::path& file) {
  for (const std::string& name : {file.filename().string(), file.parent_path().filename().string()}) {
    if (has_word(name, {"train", "training"})) return "train";
    if (has_word(name, {"val", "valid", "validation", "dev"})) return "val";
    if (has_word(name, {"test", "testing"})) return "test";
  }
  return "path";
}

UserFiles read_user_files(std::span<const fs::path> paths, const std::string& encoding) {
  UserFiles found = FileReader(paths, encoding).finish();
  settle_headers(found.tables);
  std::ranges::stable_sort(found.tables, {}, &TableProfile::name);
  std::set<std::string> names;
  for (TableProfile& table : found.tables) table.name = new_name(table.name, names);
  return found;
}

std::string new_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (std::size_t number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}_{}", wanted, number);
  return name;
}

}  // namespace gnntrain
