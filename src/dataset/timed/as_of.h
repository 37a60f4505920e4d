// The import of tables for examples that have times.
#pragma once

#include <span>
#include <vector>

#include "dataset/data_config.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/node_table.h"
#include "dataset/table_schema.h"
#include "graph/builder.h"

namespace gnntrain {

// A graph's tables as they were read. The ids of the nodes are those of a StoredGraph.
struct GraphTables {
  TableSchema schema;
  std::vector<NodeTable> nodes;  // For each type.
  std::vector<NodeReading> readings;
  std::vector<EdgeList> edges;           // For each of the schema's.
  std::vector<SharedTable> edge_tables;  // Likewise; null unless it has features to be read.

  // Those of the schema's edges number `index`, as `read_edge_features` has them.
  EncodedEdges read_features(const DataRequest& data, std::size_t index, Readings& noted,
                             std::span<const std::uint8_t> fitted = {}) {
    const TableSchema::Edges& own = schema.edges[index];
    if (!edge_tables[index]) return {};
    return read_edge_features(data, own.relation.name, std::exchange(edge_tables[index], {}), *own.config,
                              own.section, &noted, edges[index], fitted);
  }
};

// Gives `stored` its times, examples, labels and the split that needs no seed, and the timed tables their
// features. Returns the edges as TimedData describes them.
RelationLists arrange_in_time(const DataRequest& data, GraphTables& tables, StoredGraph& stored);

// The type that the config's `key` names. Throws ConfigError.
std::size_t find_node_type(const TableSchema& schema, const std::string& name, const std::string& key,
                           const Place& place);

}  // namespace gnntrain
