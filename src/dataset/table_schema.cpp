#include "dataset/table_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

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
std::string section_of(const char* key, const std::string& name, const TableConfig& table) {
  const auto is_fine = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 0x80;
  };
  if (name.empty() || !std::ranges::all_of(name, is_fine) || name.find("___") != std::string::npos) {
    throw ConfigError(table.origin.of("path"),
                      fmt::format("{} cannot name a type in data.{}", quote(name), key),
                      "use letters, digits, - and single underscores");
  }
  return fmt::format("data.{}.{}", key, name);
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

void check_reverse_names(const TableSchema& schema) {
  for (const TableSchema::Edges& edges : schema.edges) {
    if (edges.relation.source_type == edges.relation.target_type) continue;
    for (const TableSchema::Edges& other : schema.edges) {
      if (other.relation.name != reverse_name(edges.relation.name)) continue;
      throw ConfigError(
          other.config->origin.of("path"),
          fmt::format("data.undirected adds the edge type {}, which is listed too", other.relation.name),
          "remove or rename the one that is listed");
    }
  }
}

}  // namespace

TableSchema schema_of(const DataConfig& data) {
  check_forms(data);
  TableSchema schema;
  if (data.nodes) schema.nodes.push_back({"node", "data.nodes", &*data.nodes});
  if (data.node_types) {
    for (const auto& [name, table] : *data.node_types) {
      schema.nodes.push_back({name, section_of("node_types", name, table), &table});
    }
  }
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
    }
  }
  if (data.undirected.value_or(false)) check_reverse_names(schema);
  return schema;
}

void validate(const TableSchema& schema, bool needs_labels) {
  for (const TableSchema::Nodes& nodes : schema.nodes) validate(*nodes.config, nodes.section);
  for (const TableSchema::Edges& edges : schema.edges) validate(*edges.config, edges.section);
  const auto has_label = [](const TableSchema::Nodes& nodes) { return !nodes.config->label.empty(); };
  if (needs_labels && std::ranges::none_of(schema.nodes, has_label)) refuse_unlabelled(schema.nodes.front());
}

void refuse_unlabelled(const TableSchema::Nodes& nodes) {
  throw ConfigError(nodes.config->origin.of("label"), fmt::format("{}.label is not set", nodes.section),
                    "give the nodes to predict for the name or position of their column of labels");
}

}  // namespace gnntrain
