#include <spdlog/spdlog.h>

#include <span>

#include "dataset/edge_table.h"
#include "dataset/formats/readers.h"
#include "dataset/node_table.h"
#include "dataset/table_schema.h"
#include "table/edge_columns.h"

namespace gnntrain {
namespace {

std::size_t find_labelled_type(const DataRequest& data, const TableSchema& schema,
                               const std::vector<NodeType>& types) {
  std::vector<std::size_t> labelled;
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (!schema.nodes[type].config->label.empty()) labelled.push_back(type);
  }
  const std::size_t type = choose_target(data, types, labelled);
  if (schema.nodes[type].config->label.empty() && data.use.needs_labels)
    refuse_unlabelled(schema.nodes[type]);
  return type;
}

void warn_of_idle_normalize(const StoredGraph& stored) {
  for (const StoredNodes& nodes : stored.types) {
    for (const FeaturePart& part : nodes.features) {
      if (part.recipe.kind == PartKind::matrix || part.recipe.kind == PartKind::vector) return;
    }
  }
  spdlog::warn("data.normalize has no effect: it applies only to vector columns and feature files");
}

// `tables` has, for each node type with foreign keys, its table.
RelationLists read_relations(const DataRequest& data, const TableSchema& schema,
                             std::span<const SharedTable> tables, StoredGraph& stored) {
  const auto end_of = [&](std::size_t type) {
    return EdgeEnd{stored.types[type].ids, !schema.nodes[type].config->path.empty()};
  };
  std::vector<EdgeList> lists;
  std::vector<TimeColumn> times;
  for (const auto& [relation, section, config, reverse, is_foreign_key] : schema.edges) {
    const EdgeEnd sources = end_of(relation.source_type);
    const EdgeEnd targets = end_of(relation.target_type);
    if (!is_foreign_key &&
        (!schema.nodes[relation.source_type].config->id || !schema.nodes[relation.target_type].config->id))
      spdlog::info("{}: rows without ids are named by their numbers, from 0", section);
    EdgeList& edges = lists.emplace_back(
        is_foreign_key ? read_foreign_key(*tables[relation.source_type], *config, sources, targets,
                                          schema.nodes[relation.source_type].section, &stored.readings)
                       : read_edge_table(*config, sources, targets, section, &stored.readings));
    if (!edges.times.empty()) times.push_back({edges.times, edges.time_unit, section});
  }
  stored.time_unit = to_one_unit(times);
  RelationLists relations(data.undirected);
  for (std::size_t at = 0; at < lists.size(); ++at)
    relations.add(schema.edges[at].relation, std::move(lists[at]), schema.edges[at].reverse);
  return relations;
}

}  // namespace

StoredGraph read_tables(const DataRequest& data) {
  const TableSchema schema = schema_of(data);
  std::vector<NodeType> types;
  for (const TableSchema::Nodes& nodes : schema.nodes) types.push_back({nodes.name});
  StoredGraph stored = {.types = std::vector<StoredNodes>(types.size()),
                        .labelled_type = find_labelled_type(data, schema, types)};
  if (data.use.saved != nullptr) stored.readings = Readings(data.use.saved->readings);
  // New data may lack a type that the model only listens to.
  const auto may_be_empty = [&](std::size_t type) {
    return data.use.saved != nullptr && types.size() > 1 &&
           (!data.use.labels_nodes || type != stored.labelled_type);
  };
  ClassLabels labels;
  std::vector<SharedTable> tables(types.size());
  for (std::size_t type = 0; type < types.size(); ++type) {
    const auto& [name, section, config] = schema.nodes[type];
    stored.types[type].embedding = config->embedding;
    if (config->path.empty()) continue;
    const bool with_labels = type == stored.labelled_type && data.use.needs_labels;
    NodeTable table =
        read_node_table(*config,
                        {data.normalize, with_labels, data.saved_type(name), data.use.numeric_labels,
                         &stored.readings, may_be_empty(type), data.trained_classes()},
                        section);
    if (table.features.empty() && config->embedding == 0U && data.use.saved == nullptr) {
      throw DataError({config->path.front().string()},
                      "the nodes have no features, and no learned vector either",
                      fmt::format("give them feature columns, or set {}.embedding to auto", section));
    }
    stored.types[type] = {std::move(table.ids), std::move(table.features), config->embedding};
    if (!config->foreign_keys.empty()) tables[type] = table.table;
    if (!with_labels) continue;
    labels = {std::move(table.labels), std::move(table.classes), std::move(table.targets)};
    stored.split = std::move(table.split);
  }
  if (data.normalize != Normalize::none) warn_of_idle_normalize(stored);

  const RelationLists relations = read_relations(data, schema, std::exchange(tables, {}), stored);
  for (std::size_t type = 0; type < types.size(); ++type) {
    types[type].count = stored.types[type].ids.size();
    if (types[type].count > 0 || may_be_empty(type)) continue;
    throw DataError(
        fmt::format("the node type {} has no table, and no edge names a node of it", types[type].name),
        fmt::format("set {}.path, or remove the type", schema.nodes[type].section));
  }
  stored.graph = relations.build(std::move(types));
  while (data.use.needs_labels && labels.labels.size() < stored.nodes().ids.size())
    labels.labels.push_back(kUnlabelled);
  stored.set_labels(std::move(labels));
  return stored;
}

}  // namespace gnntrain
