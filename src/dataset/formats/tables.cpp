#include <spdlog/spdlog.h>

#include "dataset/edge_table.h"
#include "dataset/formats/readers.h"
#include "dataset/node_table.h"
#include "dataset/table_schema.h"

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
  for (std::size_t type = 0; type < types.size(); ++type) {
    const auto& [name, section, config] = schema.nodes[type];
    stored.types[type].embedding = config->embedding;
    if (config->path.empty()) continue;
    const bool with_labels = type == stored.labelled_type && data.use.needs_labels;
    NodeTable table = read_node_table(*config,
                                      {data.normalize, with_labels, data.saved_type(name),
                                       data.use.numeric_labels, &stored.readings, may_be_empty(type)},
                                      section);
    if (table.features.empty() && config->embedding == 0U && data.use.saved == nullptr) {
      throw DataError({config->path.front().string()},
                      "the nodes have no features, and no learned vector either",
                      fmt::format("give them feature columns, or set {}.embedding to auto", section));
    }
    stored.types[type] = {std::move(table.ids), std::move(table.features), config->embedding};
    if (!with_labels) continue;
    labels = {std::move(table.labels), std::move(table.classes), std::move(table.targets)};
    stored.split = std::move(table.split);
  }
  if (data.normalize != Normalize::none) warn_of_idle_normalize(stored);

  RelationLists relations(data.undirected.value_or(false));
  const auto end_of = [&](std::size_t type) {
    return EdgeEnd{stored.types[type].ids, !schema.nodes[type].config->path.empty()};
  };
  for (const auto& [relation, section, config] : schema.edges) {
    EdgeList edges = read_edge_table(*config, end_of(relation.source_type), end_of(relation.target_type),
                                     section, &stored.readings);
    stored.times_are_dates |= edges.times_are_dates;
    relations.add(relation, std::move(edges));
  }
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
