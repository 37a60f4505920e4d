#include "table/open_table.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "io/table_files.h"
#include "table/formats/formats.h"
#include "table/partitions.h"
#include "table/row_filter.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;
constexpr std::array kFormatNames = {"delimited text", "JSON", "Parquet or Feather", "SQLite", "GraphML"};

// The format of the files, of which those that are not empty become `filled`.
TableFormat common_format(std::span<const fs::path> files, const TextFormat& format,
                          const std::string& section, std::vector<fs::path>& filled) {
  TableFormat common = TableFormat::text;
  for (const fs::path& path : files) {
    const TableFormat own = format_of(path, format);
    if (own == TableFormat::empty) continue;
    if (!filled.empty() && own != common) {
      throw DataError(
          {path.string()},
          fmt::format("this file is {}, but {} is {}", kFormatNames.at(static_cast<std::size_t>(own)),
                      filled[0].string(), kFormatNames.at(static_cast<std::size_t>(common))),
          fmt::format("narrow {}.path to files of one format, as with *.parquet", section));
    }
    common = own;
    filled.push_back(path);
  }
  return common;
}

SharedTable open_alike(std::span<const fs::path> files, const TextFormat& format, const TableHints& hints) {
  std::vector<fs::path> filled;
  const TableFormat common = common_format(files, format, hints.section, filled);
  if (common == TableFormat::sqlite || common == TableFormat::graphml) {
    const std::string graph_table = format.table.value_or(hints.holds_edges ? "edges" : "nodes");
    const auto open = [=, name = format.table, section = hints.section](std::size_t file) -> SharedTable {
      return common == TableFormat::sqlite ? open_sqlite_table(filled[file], name, section)
                                           : open_graphml_table(filled[file], graph_table, section);
    };
    return filled.size() == 1 ? open(0) : stack_tables(filled.size(), open, StackedColumns::same);
  }
  if (format.table)
    spdlog::warn("{}: {}.table has no effect, as this file is one table", files[0].string(), hints.section);
  if (common == TableFormat::columnar) return open_columnar_table(std::move(filled));
  if (common == TableFormat::json) return open_json_table(filled, format, hints.section);
  if (format.has_lists) return open_list_table(files, format, hints.section);
  return open_text_table({files.begin(), files.end()}, format, hints);
}

}  // namespace

SharedTable open_table_files(std::span<const fs::path> files, const TextFormat& format,
                             const TableHints& hints) {
  const std::vector<std::string> partitions = partition_columns(files, hints.names);
  if (partitions.empty() && (files.size() == 1 || !format.allows_absent_columns))
    return open_alike(files, format, hints);

  TableHints stored = hints;
  std::erase_if(stored.names, [&](const std::string& name) {
    return std::ranges::count(partitions, fold_name(name), fold_name) > 0;
  });
  // Files that may differ are all held open. Of the others, the first with content says whether there is a
  // header.
  std::vector<SharedTable> held;
  while (held.size() < files.size() &&
         (format.allows_absent_columns || held.empty() || held.back()->names().empty())) {
    const fs::path& file = files[held.size()];
    held.push_back(with_partitions(open_alike({&file, 1}, format, stored), file, partitions));
  }
  if (files.size() == 1) return held[0];
  TextFormat later = format;
  later.header = !std::ranges::all_of(std::span(held.back()->names()).first(held.back()->stored_width()),
                                      &std::string::empty);
  stored.judge = nullptr;
  const auto open = [=, paths = std::vector(files.begin(), files.end())](std::size_t file) {
    return file < held.size()
               ? held[file]
               : with_partitions(open_alike({&paths[file], 1}, later, stored), paths[file], partitions);
  };
  return stack_tables(files.size(), open,
                      format.allows_absent_columns ? StackedColumns::all : StackedColumns::same);
}

SharedTable open_table(const TableConfig& config, TableHints hints) {
  expect_conditions(hints, config);
  return filter_rows(open_table_files(table_files(config.path), config.format, hints), config, hints.section);
}

std::vector<StoredTable> list_tables(const fs::path& file) {
  const TableFormat format = format_of(file, {});
  if (format == TableFormat::sqlite) return list_sqlite_tables(file);
  return format == TableFormat::graphml ? list_graphml_tables() : std::vector<StoredTable>();
}

void expect_column(TableHints& hints, const config::NameOrIndex& column) {
  if (const auto* name = std::get_if<std::string>(&column)) hints.names.push_back(*name);
}

std::size_t find_column(const Table& table, const config::NameOrIndex& column, std::string_view section,
                        std::string_view key) {
  const std::string dotted = fmt::format("{}.{}", section, key);
  return std::visit([&](const auto& given) { return table.column(given, dotted); }, column);
}

bool is_row_number_column(const Table& table, std::size_t column) {
  const std::vector<std::string>& names = table.names();
  if (names[column] == "__index_level_0__") return true;
  return column == 0 && names.size() > 1 && (names[0].empty() || names[0] == "Unnamed: 0") &&
         !names[1].empty();
}

}  // namespace gnntrain
