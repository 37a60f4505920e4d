// What the readers of whole graphs share. Every fault is a DataError.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "dataset/formats/stored_graph.h"
#include "dataset/timed/as_of.h"

namespace gnntrain {

// For each type, the graph of each of its nodes, or kNoNode for one that belongs to none.
using NodeGraphs = std::vector<Array<NodeId>>;

// Sets the members of the `count` graphs of `stored`, which has its edges and its ids. Refuses a graph
// without nodes and an edge between two graphs, blaming `file`.
void group_nodes(const NodeGraphs& graphs, std::size_t count, const std::string& file, StoredGraph& stored);

// Reads data.graphs, and which graph each node of the `tables` is in. Returns that, for `group_nodes`.
NodeGraphs read_graph_table(const DataRequest& data, const GraphTables& tables, StoredGraph& stored);

// The features in a layout's file without a header, which has `rows` rows. Its columns are named after
// `name`, and are of this type; with `automatic`, categories if all are whole numbers, and otherwise numbers.
// With `saved`, they are those that a model has of that name.
std::vector<FeaturePart> read_layout_columns(const std::filesystem::path& path, const std::string& name,
                                             FeatureType type, std::size_t rows, const TypeEncoding* saved);

}  // namespace gnntrain
