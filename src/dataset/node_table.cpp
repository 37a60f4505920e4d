#include "dataset/node_table.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "dataset/first_row.h"
#include "dataset/formats/feature_file.h"
#include "dataset/node_columns.h"
#include "dataset/target_labels.h"
#include "encode/column_encoder.h"
#include "encode/column_transform.h"
#include "encode/saved_columns.h"
#include "table/column_claims.h"
#include "table/column_types.h"
#include "table/edge_columns.h"
#include "table/open_table.h"
#include "table/table_join.h"

namespace gnntrain {
namespace {

TableHints hints_for(const NodeTableConfig& config, const NodeReading& reading, const std::string& section) {
  TableHints hints{section, {}, judge_node_row};
  if (config.id) expect_column(hints, *config.id);
  for (const auto& [column, type] : config.foreign_keys) expect_column(hints, column);
  if (config.time) expect_column(hints, *config.time);
  if (config.graph) expect_column(hints, *config.graph);
  for (const auto& [column, key] : reading.other_columns) expect_column(hints, column);
  expect_features(hints, config, reading.saved);
  if (reading.saved != nullptr && (!reading.with_labels || config.join.empty())) return hints;
  for (const config::NameOrIndex& label : config.label) expect_column(hints, label);
  if (config.split) expect_column(hints, *config.split);
  return hints;
}

// The default position is easily left in force by mistake, and row numbers can pass for ids.
void check_default_id(const Table& table, const NodeTableConfig& config, const std::string& section) {
  if (config.id != NodeTableConfig().id || table.find("id").value_or(0) == 0) return;
  throw DataError({table.file()},
                  fmt::format("the ids would come from {}, though the header has 'id'", table.describe(0)),
                  fmt::format("set {}.id to the column's name", section));
}

NodeTable without_nodes(const SharedTable& table, const NodeReading& reading) {
  if (!reading.may_be_empty)
    throw DataError({table->file()}, "the node table has no rows",
                    "check that this is the right file, and complete");
  return {.features = parts_without_rows(*reading.saved), .table = table};
}

// It stays a node, since any text may be an id.
void warn_of_totals(const NodeTable& nodes, const Table& table) {
  const std::size_t last = nodes.ids.size() - 1;
  const std::string id = fold_name(nodes.ids[last]);
  const bool is_named_so = id == "total" || id == "totals" || id == "grand_total" || id == "sum";
  if (!is_named_so || (!nodes.labels.empty() && nodes.labels[last] != kUnlabelled)) return;
  const Place place = table.place(last);
  spdlog::warn("{}:{}: {} is taken as a node; remove the row if it holds totals", place.file, place.line,
               quote(nodes.ids[last]));
}

std::vector<FeatureColumn> choose_features(const Table& table, ColumnClaims& claims,
                                           const NodeTableConfig& config, const NodeReading& reading,
                                           const std::string& section) {
  std::vector<FeatureColumn> columns =
      type_columns(table,
                   reading.saved != nullptr ? find_saved_columns(table, *reading.saved, config, section)
                                            : claims.claim_features(config),
                   config, section, reading.readings);
  for (FeatureColumn& column : columns) {
    if (reading.are_examples && std::exchange(column.is_flag, false))
      column.config.type = FeatureType::number;
  }
  return columns;
}

IdReader id_reader(const Table& table, ColumnClaims& claims, const NodeTableConfig& config,
                   const NodeReading& reading, const std::string& section) {
  const auto id = config.id ? std::optional(claims.claim_key(*config.id, "id")) : std::nullopt;
  const auto graph = config.graph ? std::optional(claims.claim_key(*config.graph, "graph")) : std::nullopt;
  if (graph && graph == id)
    throw DataError(
        {table.file()}, fmt::format("{0} is both {1}.id and {1}.graph", table.describe(*graph), section),
        fmt::format("name the column of the nodes' own ids in {}.id, or set that to none", section));
  IdReader ids(table, id, config.id_type, reading.has_ids_within_graphs ? graph : std::nullopt);
  if (graph && !reading.has_ids_within_graphs)
    ids.advise(
        "where each graph numbers its nodes anew, name the edge table's column of graphs in its `graph`");
  return ids;
}

bool has_constant(const TypeEncoding& saved) {
  return !saved.parts.empty() && saved.parts[0].recipe.kind == PartKind::constant;
}

void add_feature_file(NodeTable& nodes, const NodeTableConfig& config, const NodeReading& reading,
                      const std::string& section) {
  const PartEncoding* saved = reading.saved != nullptr ? saved_matrix(*reading.saved) : nullptr;
  if (saved != nullptr && !config.feature_file) {
    throw DataError("the model was trained on features from a file, but none is given",
                    fmt::format("set {}.feature_file", section));
  }
  if (!config.feature_file || (reading.saved != nullptr && saved == nullptr)) return;
  nodes.features.push_back(read_feature_file(*config.feature_file, nodes.ids, reading.normalize, saved));
}

void add_constant_if_bare(NodeTable& nodes, const NodeTableConfig& config, const NodeReading& reading) {
  if (reading.saved != nullptr ? has_constant(*reading.saved) : nodes.features.empty() && !config.id)
    nodes.features.push_back(constant_part(nodes.rows));
}

}  // namespace

NodeTable read_node_table(const NodeTableConfig& config, const NodeReading& reading,
                          const std::string& section) {
  const SharedTable table =
      open_node_table(config, hints_for(config, reading, section), reading.saved != nullptr);
  if (table->names().empty()) return without_nodes(table, reading);
  check_default_id(*table, config, section);

  ColumnClaims claims(*table, section);
  IdReader ids = id_reader(*table, claims, config, reading, section);
  for (const auto& [column, type] : config.foreign_keys)
    claims.claim_key(column_for_key(*table, column), "foreign_keys." + column);
  for (const auto& [column, key] : reading.other_columns) {
    const auto* name = std::get_if<std::string>(&column);
    claims.claim_key(name != nullptr ? column_for_key(*table, *name) : column, key);
  }
  const std::size_t time = config.time ? claims.claim_key(*config.time, "time") : 0;
  std::vector<std::size_t> label_columns;
  std::optional<SplitReader> split;
  if (reading.with_labels || reading.saved == nullptr) {
    for (const config::NameOrIndex& label : config.label)
      label_columns.push_back(claims.claim(label, "label"));
    const auto column = config.split ? std::optional(claims.claim(*config.split, "split")) : std::nullopt;
    if (column && reading.with_labels) split.emplace(*table, *column);
  }
  std::optional<LabelReader> labels;
  std::optional<TargetReader> targets;
  if (reading.with_labels && (reading.numeric_labels || label_columns.size() > 1)) {
    check_label_columns(label_columns.size(), reading.numeric_labels, table->file());
    const FeatureColumn first = {label_columns[0], {FeatureType::number}};
    targets.emplace(*table, label_columns,
                    type_columns(*table, {first}, config, section, reading.readings)[0].mark,
                    config.unlabelled);
  } else if (reading.with_labels) {
    labels.emplace(*table, label_columns.at(0), config.unlabelled, reading.trained_classes, section);
  }
  std::vector<FeatureColumn> columns = choose_features(*table, claims, config, reading, section);
  const auto encoders = make_encoders(*table, config.time ? std::span<const FeatureColumn>() : columns,
                                      reading.normalize, section, reading.saved);
  constexpr std::size_t kOtherReaders = 3;
  table->scan_with(kOtherReaders + encoders.size(), [&](std::size_t reader, const RowBlock& block) {
    if (reader == 0) ids.add(block);
    if (reader == 1 && labels) labels->add(block);
    if (reader == 1 && targets) targets->add(block);
    if (reader == 2 && split) split->add(block);
    if (reader >= kOtherReaders) encoders[reader - kOtherReaders]->add(block);
  });

  NodeTable nodes = {.ids = ids.finish(section), .table = table};
  nodes.rows = nodes.ids.size();
  if (nodes.rows == 0) return without_nodes(table, reading);
  if (reading.with_labels) {
    ClassLabels classes = labels ? labels->finish() : targets.value().finish();
    nodes.targets = std::move(classes.targets);
    nodes.labels = std::move(classes.labels);
    nodes.classes = std::move(classes.classes);
  }
  warn_of_totals(nodes, *table);
  if (split) nodes.split = split->finish(nodes.labels);
  for (const auto& encoder : encoders) nodes.features.push_back(encoder->finish());
  add_feature_file(nodes, config, reading, section);
  if (!config.time) {
    add_constant_if_bare(nodes, config, reading);
    return nodes;
  }
  nodes.columns = std::move(columns);
  if (inherits_time(config) != nullptr) return nodes;
  const TimeReader times(*table, time, config, section, reading.readings);
  nodes.times = times.read_all();
  nodes.time_unit = times.unit();
  return nodes;
}

void finish_timed_table(NodeTable& nodes, const NodeTableConfig& config, const NodeReading& reading,
                        const std::string& section, std::span<const Time> times, Time cut) {
  if (nodes.table->names().empty() || times.empty()) return;
  std::vector<FeaturePart> parts;
  if (reading.saved != nullptr) {
    parts = encode_table(
        *nodes.table, make_encoders(*nodes.table, nodes.columns, reading.normalize, section, reading.saved));
  } else {
    std::vector<std::uint8_t> is_past(times.size());
    std::ranges::transform(times, is_past.begin(), [&](Time time) { return time < cut; });
    parts = encode_by_marked_rows(nodes.table, nodes.columns, is_past, reading.normalize, section);
  }
  nodes.features.insert(nodes.features.begin(), parts.begin(), parts.end());
  add_constant_if_bare(nodes, config, reading);
}

const std::pair<std::string, std::string>* inherits_time(const NodeTableConfig& config) {
  const auto key = std::ranges::find_if(
      config.foreign_keys, [&](const auto& each) { return config.time == config::NameOrIndex(each.first); });
  return key == config.foreign_keys.end() ? nullptr : &*key;
}

FeaturePart constant_part(std::size_t rows) {
  Array<float> ones(rows);
  std::ranges::fill(ones, 1.0F);
  return {{.dense = {1, std::move(ones)}}, {PartKind::constant}};
}

}  // namespace gnntrain
