// The tables of a config as node types and relations, whether it gives them in the short form or the long.
#pragma once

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
  };

  std::vector<Nodes> nodes;
  std::vector<Edges> edges;
};

// All throw ConfigError. `data` must name tables.
TableSchema schema_of(const DataConfig& data);
void validate(const TableSchema& schema, bool needs_labels);
[[noreturn]] void refuse_unlabelled(const TableSchema::Nodes& nodes);

// The name of the relation that `undirected` adds to one between two node types.
inline std::string reverse_name(const std::string& relation) { return relation + "_reverse"; }

}  // namespace gnntrain
