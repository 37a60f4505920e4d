// The tables of a config as node types and relations, whether it gives them in the short form or the long.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "dataset/data_config.h"
#include "graph/graph.h"

namespace gnntrain {

// It points into the config.
struct TableSchema {
  struct Nodes {
    std::string name;
    std::string section;  // The dotted key, for messages.
    const NodeTableConfig* config = nullptr;
  };
  struct Edges {
    Relation relation;
    std::string section;
    const EdgeTableConfig* config = nullptr;
    std::optional<std::string> reverse;
    bool is_foreign_key = false;  // Its rows are those of the source type's table.
  };

  std::vector<Nodes> nodes;
  std::vector<Edges> edges;

  bool has_ids_within_graphs() const {
    return std::ranges::any_of(edges, [](const Edges& each) { return each.config->graph.has_value(); });
  }
};

// After reading: gives each foreign key its entry of `edge_types`, or completes the one that it has. Throws
// ConfigError.
void add_foreign_keys(DataConfig& data);

// The name of a foreign key's edge type.
std::string foreign_key_name(const std::string& type, const std::string& column);

// All throw ConfigError. `data` must name tables.
TableSchema schema_of(const DataConfig& data);
void validate(const TableSchema& schema, bool needs_labels);
[[noreturn]] void refuse_unlabelled(const TableSchema::Nodes& nodes);

// The name of the relation that `undirected` adds to one between two node types.
inline std::string reverse_name(const std::string& relation) { return relation + "_reverse"; }

}  // namespace gnntrain
