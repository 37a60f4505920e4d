#include "table/table_join.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "io/table_files.h"
#include "table/open_table.h"
#include "table/row_filter.h"

namespace gnntrain {
namespace {

struct JoinedRows {
  explicit JoinedRows(const std::string& file) : cells(file) {}

  RecordTable cells;  // Without the ids.
  StringIndex ids;
};

CellKind cell_kind(const Table& table, const RowBlock& block, std::size_t column) {
  if (table.kind(column) == ColumnKind::unusable) return CellKind::nested;
  if (table.kind(column) == ColumnKind::number_lists) return CellKind::number_list;
  return block.stores_numbers(column) ? CellKind::number : CellKind::text;
}

std::shared_ptr<const JoinedRows> read_joined(const JoinConfig& config, const config::NameOrIndex& id,
                                              TableHints hints) {
  expect_column(hints, id);
  const SharedTable table = open_table(config, hints);
  const std::size_t key = find_column(*table, id, hints.section, "id");
  const auto joined = std::make_shared<JoinedRows>(table->file());
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table->names().size(); ++column) {
    if (column == key || is_row_number_column(*table, column)) continue;
    columns.push_back(column);
    joined->cells.add_column(table->names()[column]);
  }
  table->scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      std::string buffer;
      const std::string_view text = whole_number_text(block.texts(key)[i], buffer);
      if (text.empty() || joined->ids.add(text) != block.first_row() + i) {
        throw DataError(
            table->place(block.first_row() + i),
            text.empty() ? table->describe(key) + " has no id"
                         : fmt::format("the id {} in {} is repeated", quote(text), table->describe(key)),
            "give a joined table one row for each node; one with several is a node type with a foreign key");
      }
      joined->cells.start_row(0);
      for (std::size_t at = 0; at < columns.size(); ++at) {
        const CellKind kind = cell_kind(*table, block, columns[at]);
        joined->cells.add_cell(at, kind == CellKind::nested ? "" : block.texts(columns[at])[i], kind);
      }
    }
  });
  return joined;
}

SharedTable join_rows(SharedTable table, std::size_t key, const std::shared_ptr<const JoinedRows>& joined,
                      const std::string& prefix, const std::string& section) {
  const RowMatcher match = [key, joined](const RowBlock& block, std::span<std::size_t> rows) {
    std::ranges::transform(block.texts(key), rows.begin(), [&](std::string_view id) -> std::size_t {
      const std::uint32_t row = find_id(joined->ids, id);
      return row == StringIndex::kAbsent ? RecordTable::kNoRow : row;
    });
  };
  std::size_t matched = 0;
  table->scan([&](const RowBlock& block) {
    std::vector<std::size_t> rows(block.size());
    match(block, rows);
    matched += rows.size() - static_cast<std::size_t>(std::ranges::count(rows, RecordTable::kNoRow));
  });
  const std::string& file = joined->cells.file();
  if (matched == 0 && joined->ids.size() > 0) {
    throw DataError(
        {file}, fmt::format("none of its ids, such as {}, is in {}", quote(joined->ids[0]), table->file()),
        fmt::format("check the path and the id in {}", section));
  }
  if (matched < joined->ids.size())
    spdlog::warn("{}: {} of its {} rows are left out, as {} lacks their ids", file,
                 joined->ids.size() - matched, joined->ids.size(), table->file());
  return with_columns(std::move(table), {joined, &joined->cells}, prefix, match);
}

}  // namespace

std::string join_prefix(const TableConfig& joined) {
  const std::string name = joined.path.at(0).filename().string();
  return joined.format.table.value_or(name.substr(0, name.find_first_of(".*"))) + '_';
}

SharedTable open_node_table(const NodeTableConfig& config, TableHints hints, bool only_hinted) {
  if (!config.id || config.join.empty()) return open_table(config, std::move(hints));
  const config::NameOrIndex& id = *config.id;
  expect_conditions(hints, config);
  const std::string section = hints.section + ".join";
  const std::vector<std::string> hinted = hints.names;
  std::vector<std::pair<std::shared_ptr<const JoinedRows>, std::string>> all;
  for (const JoinConfig& join : config.join) {
    const auto joined = read_joined(join, join.id.value_or(id), {section, {}, hints.judge});
    const std::string prefix = join_prefix(join);
    const auto has = [&](std::string_view name) {
      return joined->cells.find(name) ||
             (name.starts_with(prefix) && joined->cells.find(name.substr(prefix.size())));
    };
    std::erase_if(hints.names, has);
    const bool has_names = std::ranges::none_of(joined->cells.names(), &std::string::empty);
    if (!only_hinted || !has_names || std::ranges::any_of(hinted, has)) all.emplace_back(joined, prefix);
  }
  SharedTable table = open_table_files(table_files(config.path), config.format, hints);
  if (table->names().empty()) return table;
  const std::size_t key = find_column(*table, id, hints.section, "id");
  for (const auto& [joined, prefix] : all) table = join_rows(std::move(table), key, joined, prefix, section);
  return filter_rows(std::move(table), config, hints.section);
}

}  // namespace gnntrain
