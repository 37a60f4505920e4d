#include "dataset/table_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <utility>

#include "io/cell_text.h"

namespace gnntrain {
namespace {

void check_forms(const DataConfig& data) {
  const auto refuse_both = [&](bool are_set, const char* one, const char* several) {
    if (!are_set) return;
    throw ConfigError(data.origin.of(one), fmt::format("both data.{} and data.{} are set", one, several),
                      fmt::format("make data.{} an entry of data.{}", one, several));
  };
  refuse_both(data.nodes && data.node_types, "nodes", "node_types");
  refuse_both(data.edges && data.edge_types, "edges", "edge_types");
  const auto refuse_empty = [&](bool is_empty, const char* key) {
    if (!is_empty) return;
    throw ConfigError(data.origin.of(key), fmt::format("data.{} is empty", key), "give a name and a table");
  };
  refuse_empty(data.node_types && data.node_types->empty(), "node_types");
  refuse_empty(data.edge_types && data.edge_types->empty(), "edge_types");
}

// A name becomes part of dotted keys, and of the names of weights.
bool may_be_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80; }

std::string section_of(const char* key, const std::string& name, const TableConfig& table) {
  if (name.empty() || !std::ranges::all_of(name, may_be_in_name) || name.find("___") != std::string::npos) {
    throw ConfigError(table.origin.of("path"),
                      fmt::format("{} cannot name a type in data.{}", quote(name), key),
                      "use letters, digits, - and single underscores");
  }
  return fmt::format("data.{}.{}", key, name);
}

std::vector<TableSchema::Nodes> listed_nodes(const DataConfig& data) {
  if (data.nodes) return {{"node", "data.nodes", &*data.nodes}};
  std::vector<TableSchema::Nodes> nodes;
  if (!data.node_types) return nodes;
  for (const auto& [name, table] : *data.node_types)
    nodes.push_back({name, section_of("node_types", name, table), &table});
  return nodes;
}

void fill_foreign_key(const std::string& name, const TableSchema::Nodes& nodes, const std::string& column,
                      const std::string& type, EdgeTypeConfig& edges) {
  const auto is_set_otherwise = [&](const char* key, bool is_same) {
    return edges.origin.has(key) && !is_same;
  };
  if (!edges.path.empty() || !edges.where.empty() || edges.has_features() || edges.graph ||
      is_set_otherwise("target", edges.target == config::NameOrIndex(column)) ||
      is_set_otherwise("source_type", edges.source_type == nodes.name) ||
      is_set_otherwise("target_type", edges.target_type == type)) {
    throw ConfigError(
        edges.origin.of("path"),
        fmt::format(
            "data.edge_types.{} is the edge type of {}.foreign_keys.{}, but has other rows, ends or features",
            name, nodes.section, column),
        "remove or rename that entry, or keep only its weight, time, reverse and unknown_nodes");
  }
  edges.source = nodes.config->id.value_or("none");
  edges.target = column;
  edges.source_type = nodes.name;
  edges.target_type = type;
  edges.reverse = edges.reverse.value_or(reverse_name(name));
  if (edges.unknown_nodes == UnknownNodes::error) edges.unknown_nodes = nodes.config->unknown_nodes;
}

bool is_foreign_key(const TableSchema::Nodes& nodes, const std::string& name) {
  return std::ranges::any_of(nodes.config->foreign_keys, [&](const auto& key) {
    return foreign_key_name(nodes.name, key.first) == name;
  });
}

std::size_t find_type(const TableSchema& schema, const std::optional<std::string>& name,
                      const TableSchema::Edges& edges, const char* key) {
  if (!name && schema.nodes.size() == 1) return 0;
  std::vector<std::string> names;
  for (const TableSchema::Nodes& nodes : schema.nodes) {
    if (nodes.name == name) return names.size();
    names.push_back(nodes.name);
  }
  throw ConfigError(edges.config->origin.of(key),
                    name ? fmt::format("{}.{} is {}, which is no node type", edges.section, key, quote(*name))
                         : fmt::format("{}.{} is not set", edges.section, key),
                    fmt::format("choose one of {}", fmt::join(names, ", ")));
}

// Where no node type is listed, they are those that the edge types name, or else there is one.
void add_implied_types(const DataConfig& data, TableSchema& schema) {
  static const NodeTableConfig kNoTable;
  if (data.edge_types) {
    for (const auto& [name, table] : *data.edge_types) {
      for (const std::optional<std::string>& type : {table.source_type, table.target_type}) {
        if (!type || std::ranges::count(schema.nodes, *type, &TableSchema::Nodes::name) > 0) continue;
        schema.nodes.push_back({*type, section_of("node_types", *type, table), &kNoTable});
      }
    }
  }
  if (schema.nodes.empty()) schema.nodes.push_back({"node", "data.nodes", &kNoTable});
}

void check_reverse_names(const TableSchema& schema, bool undirected) {
  std::set<std::string> names;
  for (const TableSchema::Edges& edges : schema.edges) names.insert(edges.relation.name);
  for (const auto& [relation, section, config, reverse, is_foreign_key] : schema.edges) {
    if (!reverse && (!undirected || relation.source_type == relation.target_type)) continue;
    const std::string name = reverse.value_or(reverse_name(relation.name));
    section_of("edge_types", name, *config);
    if (names.insert(name).second) continue;
    throw ConfigError(config->origin.of(reverse ? "reverse" : "path"),
                      fmt::format("{} adds the edge type {}, which is listed too",
                                  reverse ? section + ".reverse" : "data.undirected", name),
                      "remove or rename the one that is listed");
  }
}

}  // namespace

std::string foreign_key_name(const std::string& type, const std::string& column) {
  std::string name = type;
  for (const char c : '_' + column) {
    const char kept = may_be_in_name(c) ? c : '_';
    if (kept != '_' || !name.ends_with('_')) name += kept;
  }
  return name;
}

void add_foreign_keys(DataConfig& data) {
  // `null` must not be read as `auto`.
  const auto default_to_none = [](FeatureTableConfig& table) {
    if (!table.origin.has("features") && !table.features) table.features.emplace();
  };
  if (data.edges) default_to_none(*data.edges);
  if (data.graphs) default_to_none(*data.graphs);
  if (data.edge_types) std::ranges::for_each(std::views::values(*data.edge_types), default_to_none);

  const std::vector<TableSchema::Nodes> all = listed_nodes(data);
  std::set<std::string> made;
  for (const TableSchema::Nodes& nodes : all) {
    for (const auto& [column, type] : nodes.config->foreign_keys) {
      const std::string name = foreign_key_name(nodes.name, column);
      const auto refuse = [&, &column = column](const std::string& cause, const std::string& fix) {
        throw ConfigError(nodes.config->origin.of("foreign_keys." + column),
                          fmt::format("{}.foreign_keys.{} {}", nodes.section, column, cause), fix);
      };
      const auto target = std::ranges::find(all, type, &TableSchema::Nodes::name);
      if (target == all.end()) {
        refuse(fmt::format("is {}, which is no node type", quote(type)),
               fmt::format("choose one of {}, or add it to data.node_types",
                           fmt::join(all | std::views::transform(&TableSchema::Nodes::name), ", ")));
      }
      if (!target->config->id)
        refuse("names rows that have no ids", fmt::format("set {}.id", target->section));
      if (!made.insert(name).second)
        refuse(fmt::format("makes the edge type {}, as another does", name), "rename one of the node types");

      auto& types = data.edge_types ? *data.edge_types : data.edge_types.emplace();
      const auto entry = std::ranges::find(types, name, &std::pair<std::string, EdgeTypeConfig>::first);
      fill_foreign_key(name, nodes, column, type,
                       (entry != types.end() ? *entry : types.emplace_back(name, EdgeTypeConfig())).second);
    }
  }
}

TableSchema schema_of(const DataConfig& data) {
  check_forms(data);
  TableSchema schema = {listed_nodes(data)};
  if (schema.nodes.empty()) add_implied_types(data, schema);
  if (data.edges && schema.nodes.size() > 1) {
    throw ConfigError(data.origin.of("edges"), "data.edges does not say which of the node types it joins",
                      "make it an entry of data.edge_types, with a source_type and a target_type");
  }
  const Relation plain = {"edge", 0, 0};
  if (data.edges) schema.edges.push_back({plain, "data.edges", &*data.edges});
  if (data.edge_types) {
    for (const auto& [name, table] : *data.edge_types) {
      TableSchema::Edges& edges = schema.edges.emplace_back();
      edges.relation.name = name;
      edges.section = section_of("edge_types", name, table);
      edges.config = &table;
      edges.relation.source_type = find_type(schema, table.source_type, edges, "source_type");
      edges.relation.target_type = find_type(schema, table.target_type, edges, "target_type");
      edges.reverse = table.reverse;
      edges.is_foreign_key = is_foreign_key(schema.nodes[edges.relation.source_type], name);
    }
  }
  check_reverse_names(schema, data.undirected.value_or(false));
  return schema;
}

void validate(const TableSchema& schema, bool needs_labels) {
  for (const TableSchema::Nodes& nodes : schema.nodes) validate(*nodes.config, nodes.section);
  for (const TableSchema::Edges& edges : schema.edges) {
    if (!edges.is_foreign_key) validate(*edges.config, edges.section);
  }
  const auto has_label = [](const TableSchema::Nodes& nodes) { return !nodes.config->label.empty(); };
  if (needs_labels && std::ranges::none_of(schema.nodes, has_label)) refuse_unlabelled(schema.nodes.front());
}

void refuse_unlabelled(const TableSchema::Nodes& nodes) {
  throw ConfigError(nodes.config->origin.of("label"), fmt::format("{}.label is not set", nodes.section),
                    "give the nodes to predict for the name or position of their column of labels");
}

}  // namespace gnntrain
