#include <spdlog/spdlog.h>

#include <span>

#include "dataset/edge_table.h"
#include "dataset/formats/graph_sets.h"
#include "dataset/formats/readers.h"
#include "dataset/link_tables.h"
#include "dataset/node_table.h"
#include "dataset/table_schema.h"
#include "dataset/timed/as_of.h"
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
  if (schema.nodes[type].config->label.empty() && data.use.needs_labels && data.use.labels_nodes)
    refuse_unlabelled(schema.nodes[type]);
  return type;
}

void warn_of_idle_normalize(const StoredGraph& stored) {
  for (const StoredNodes& nodes : stored.types) {
    for (const FeaturePart& part : nodes.features) {
      if (part.recipe.kind == PartKind::matrix || part.recipe.kind == PartKind::vector) return;
    }
  }
  for (const EncodedEdges& edges : stored.edges) {
    if (std::ranges::any_of(edges.parts,
                            [](const PartEncoding& part) { return part.recipe.kind == PartKind::vector; }))
      return;
  }
  spdlog::warn("data.normalize has no effect: it applies only to vector columns and feature files");
}

// Whether its rows are to be kept as `StoredGraph::links`.
bool lists_links(const DataRequest& data, const TableSchema& schema, const TableSchema::Edges& edges) {
  const bool is_target = data.use.target ? edges.relation.name == data.use.target : schema.edges.size() == 1;
  return is_target && (data.use.links == LinkUse::rows || edges.config->split_key() != nullptr);
}

void read_edge_lists(const DataRequest& data, GraphTables& tables, StoredGraph& stored) {
  const TableSchema& schema = tables.schema;
  const auto end_of = [&](std::size_t type) {
    return EdgeEnd{stored.types[type].ids, !schema.nodes[type].config->path.empty()};
  };

  for (const auto& [relation, section, config, reverse, is_foreign_key] : schema.edges) {
    const EdgeEnd sources = end_of(relation.source_type);
    const EdgeEnd targets = end_of(relation.target_type);
    if (!is_foreign_key &&
        (!schema.nodes[relation.source_type].config->id || !schema.nodes[relation.target_type].config->id))
      spdlog::info("{}: rows without ids are named by their numbers, from 0", section);
    Array<Split> sides;
    SharedTable table;
    tables.edges.push_back(is_foreign_key
                               ? read_foreign_key(*tables.nodes[relation.source_type].table, *config, sources,
                                                  targets, schema.nodes[relation.source_type].section,
                                                  &stored.readings)
                               : read_link_tables(*config, sources, targets, section, &stored.readings,
                                                  data.use.reads_sides, sides, table));
    tables.edge_tables.push_back(has_edge_features(data, relation.name, *config) ? table : nullptr);
    if (!sides.empty()) stored.links.sides = std::move(sides);
  }
}

void take_node_labels(const DataRequest& data, NodeTable& labelled, StoredGraph& stored) {
  while (data.use.needs_labels && labelled.labels.size() < stored.nodes().ids.size())
    labelled.labels.push_back(kUnlabelled);
  stored.set_labels({std::move(labelled.labels), std::move(labelled.classes), std::move(labelled.targets)});
  stored.split = std::move(labelled.split);
}

// For examples that are not predicted as of a time, or that are links.
RelationLists arrange_as_read(const DataRequest& data, GraphTables& tables, StoredGraph& stored) {
  for (NodeTable& nodes : tables.nodes) nodes.table.reset();
  std::vector<TimeColumn> times;
  for (std::size_t at = 0; at < tables.edges.size(); ++at) {
    EdgeList& edges = tables.edges[at];
    if (!edges.times.empty())
      times.push_back({edges.times, edges.time_unit, tables.schema.edges[at].section});
  }
  stored.time_unit = to_one_unit(times);

  if (!data.use.whole_graphs) take_node_labels(data, tables.nodes[stored.labelled_type], stored);

  RelationLists relations(data.undirected);
  for (std::size_t at = 0; at < tables.edges.size(); ++at) {
    EdgeList& edges = tables.edges[at];
    if (lists_links(data, tables.schema, tables.schema.edges[at])) {
      stored.links.sources = Array<NodeId>::copy_of(edges.sources);
      stored.links.targets = Array<NodeId>::copy_of(edges.targets);
      stored.links.times = Array<Time>::copy_of(edges.times);
    }
    const EncodedEdges features = tables.read_features(data, at, stored.readings);
    relations.add(tables.schema.edges[at].relation, std::move(edges), tables.schema.edges[at].reverse,
                  features);
  }
  return relations;
}

void take_features(const DataRequest& data, GraphTables& tables, StoredGraph& stored) {
  for (std::size_t type = 0; type < stored.types.size(); ++type) {
    const auto& [name, section, config] = tables.schema.nodes[type];
    std::vector<FeaturePart>& features = stored.types[type].features = std::move(tables.nodes[type].features);
    if (!features.empty() || config->path.empty() || config->embedding != 0U || data.use.saved != nullptr ||
        data.use.whole_graphs)
      continue;
    throw DataError({config->path.front().string()},
                    "the nodes have no features, and no learned vector either",
                    fmt::format("give them feature columns, or set {}.embedding to auto", section));
  }
}

}  // namespace

StoredGraph read_tables(const DataRequest& data) {
  GraphTables tables = {schema_of(data)};
  const TableSchema& schema = tables.schema;
  std::vector<NodeType> types;
  for (const TableSchema::Nodes& nodes : schema.nodes) types.push_back({nodes.name});
  StoredGraph stored = {.types = std::vector<StoredNodes>(types.size()),
                        .labelled_type = find_labelled_type(data, schema, types)};
  if (data.use.saved != nullptr) stored.readings = Readings(data.use.saved->readings);
  // New data may lack a type that the model only listens to.
  const auto may_be_empty = [&](std::size_t type) {
    return !data.has_graph() || (data.use.saved != nullptr && types.size() > 1 &&
                                 (!data.use.labels_nodes || type != stored.labelled_type));
  };
  tables.nodes.resize(types.size());
  tables.readings.resize(types.size());
  for (std::size_t type = 0; type < types.size(); ++type) {
    const auto& [name, section, config] = schema.nodes[type];
    stored.types[type].embedding = config->embedding;
    if (config->path.empty()) continue;
    const bool with_labels = type == stored.labelled_type && data.use.needs_labels && data.use.labels_nodes;
    tables.readings[type] = {data.normalize,          with_labels,      data.saved_type(name),
                             data.use.numeric_labels, &stored.readings, may_be_empty(type),
                             data.trained_classes()};
    tables.readings[type].has_ids_within_graphs = schema.has_ids_within_graphs();
    NodeTable& table = tables.nodes[type] = read_node_table(*config, tables.readings[type], section);
    stored.types[type].ids = std::move(table.ids);
    if (config->foreign_keys.empty() && !config->time && !config->graph) table.table.reset();
  }
  read_edge_lists(data, tables, stored);
  for (std::size_t type = 0; type < types.size(); ++type) {
    types[type].count = stored.types[type].ids.size();
    if (types[type].count > 0 || may_be_empty(type)) continue;
    throw DataError(
        fmt::format("the node type {} has no table, and no edge names a node of it", types[type].name),
        fmt::format("set {}.path, or remove the type", schema.nodes[type].section));
  }
  const NodeGraphs graphs = data.graphs ? read_graph_table(data, tables, stored) : NodeGraphs();
  RelationLists relations = (data.use.as_of ? arrange_in_time : arrange_as_read)(data, tables, stored);
  if (!data.has_graph()) relations.add({"edge"}, {});
  take_features(data, tables, stored);
  tables = {};
  relations.build(std::move(types), stored);
  if (data.graphs)
    group_nodes(graphs, stored.graphs.ids.ends.size(), data.graphs->path.front().string(), stored);
  if (data.normalize != Normalize::none) warn_of_idle_normalize(stored);
  return stored;
}

}  // namespace gnntrain
