#include "dataset/timed/example_rows.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "dataset/first_row.h"
#include "table/column_claims.h"
#include "table/id_finder.h"
#include "table/open_table.h"
#include "table/values.h"

namespace gnntrain {

namespace {

constexpr const char* kRowsSection = "data.rows";

NodeTableConfig as_node_table(const RowsConfig& rows, const std::vector<RowFile>& files) {
  NodeTableConfig config;
  static_cast<FeatureTableConfig&>(config) = static_cast<const FeatureTableConfig&>(rows);
  config.path.clear();
  for (const RowFile& file : files) config.path.push_back(file.path);
  config.id.reset();
  config.label = {rows.label.value()};
  config.split = rows.split;
  config.time = rows.time;
  return config;
}

NodeReading reading_of_rows(const DataRequest& data, Readings& readings) {
  const RowsConfig& rows = data.rows.value();
  const Encoding* saved = data.use.saved;
  if (saved != nullptr && !saved->own)
    throw DataError({saved->file}, "this model was not trained on rows", "remove data.rows");
  NodeReading reading = {.with_labels = data.use.needs_labels,
                         .saved = saved != nullptr ? saved->own.get() : nullptr,
                         .numeric_labels = data.use.numeric_labels || rows.threshold,
                         .readings = &readings,
                         .trained_classes = data.trained_classes(),
                         .are_examples = true};
  for (const auto& [column, type] : rows.nodes) reading.other_columns.emplace_back(column, "nodes." + column);
  if (rows.id) reading.other_columns.emplace_back(*rows.id, "id");
  return reading;
}

NodeIds cells_of(const Table& table, std::size_t column) {
  std::vector<std::string> cells;
  table.scan([&](const RowBlock& block) {
    for (const std::string_view cell : block.texts(column)) cells.emplace_back(cell);
  });
  return NodeIds::of(cells);
}

}  // namespace

ExampleRows::ExampleRows(const DataRequest& data, Readings& readings)
    : rows_(data.rows.value()),
      files_(list_row_files(rows_, data.use.saved == nullptr)),
      config_(as_node_table(rows_, files_)),
      reading_(reading_of_rows(data, readings)),
      table_(read_node_table(config_, reading_, kRowsSection)) {
  if (!reading_.with_labels) return;
  if (rows_.threshold) apply_threshold(*rows_.threshold);
  if (rows_.path.empty()) split_by_files();
  if (const auto count = std::ranges::count(table_.labels, kUnlabelled); count > 0)
    spdlog::warn("{} rows are left out for having no label", count);
}

void ExampleRows::apply_threshold(double threshold) {
  for (std::size_t row = 0; row < table_.rows; ++row) {
    if (table_.labels[row] != kUnlabelled)
      table_.labels[row] = table_.targets.numbers[row] >= threshold ? 1 : 0;
  }
  table_.classes = {"0", "1"};
  table_.targets = {};
}

void ExampleRows::split_by_files() {
  NodeId row = 0;
  for (const auto& [side, members] : {std::pair{Split::train, &table_.split.train},
                                      {Split::val, &table_.split.val},
                                      {Split::test, &table_.split.test}}) {
    TableConfig own = static_cast<const TableConfig&>(config_);
    own.path.clear();
    for (const RowFile& file : files_) {
      if (file.side == side) own.path.push_back(file.path);
    }
    if (own.path.empty()) continue;
    TableHints hints = {kRowsSection, {}, judge_node_row};
    expect_column(hints, config_.time.value());
    expect_column(hints, config_.label[0]);
    std::size_t count = 0;
    open_table(own, hints)->scan([&](const RowBlock& block) { count += block.size(); });
    for (; count > 0 && row < table_.rows; --count, ++row) {
      if (table_.labels[row] != kUnlabelled) members->push_back(row);
    }
  }
}

void ExampleRows::find_nodes(const TableSchema& schema, const StoredGraph& stored,
                             TimedExamples& examples) const {
  const Table& table = *table_.table;
  for (const auto& [name, type_name] : rows_.nodes) {
    const std::size_t type = find_node_type(schema, type_name, "data.rows.nodes", rows_.origin.of("nodes"));
    const std::size_t column = find_column(table, column_for_key(table, name), kRowsSection, "nodes");
    const NodeIds& names = examples.names.emplace_back(cells_of(table, column));
    Array<NodeId> nodes(table_.rows);
    std::size_t unknown = 0;
    for (NodeId row = 0; row < nodes.size(); ++row) {
      const std::string id = names[row];
      nodes[row] = find_id(stored.types[type].ids, id);
      unknown += nodes[row] == kNoNode && !means_missing(id) ? 1 : 0;
    }
    if (unknown > 0)
      spdlog::warn("{}: in {} of the {} rows, {} names no node of the graph, which gives a vector of zeros",
                   table.file(), unknown, nodes.size(), quote(name));
    examples.types.push_back(type);
    examples.nodes.emplace_back(std::move(nodes));
  }
  examples.ids =
      rows_.id ? cells_of(table, find_column(table, *rows_.id, kRowsSection, "id")) : NodeIds::of(table_.ids);
}

TypeEncoding ExampleRows::encode(Time cut, TimedExamples& examples) {
  for (FeatureColumn& column : table_.columns) {
    if (!rows_.features) column.config.missing = Missing::mean;
  }
  finish_timed_table(table_, config_, reading_, kRowsSection, table_.times, cut);
  return join_own_columns(std::move(table_.features), table_.rows, examples.features);
}

}  // namespace gnntrain
