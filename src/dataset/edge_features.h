// The features of a list of edges, from their table to the graph.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dataset/data_config.h"
#include "encode/encoding.h"
#include "graph/builder.h"
#include "table/readings.h"
#include "table/table_views.h"

namespace gnntrain {

// A row for each row of the edges' table, or nothing.
struct EncodedEdges {
  NodeFeatures values;
  std::vector<PartEncoding> parts;

  bool empty() const { return parts.empty(); }
};

// Of `parts`, which have `rows` rows. Throws DataError if those are too many.
EncodedEdges join_edge_parts(std::vector<FeaturePart> parts, std::size_t rows, const DataRequest& data);

// Of a layout's matrix, unless the request has none for this relation. It is read only if it is wanted.
EncodedEdges edge_matrix(const DataRequest& data, const std::string& relation, std::size_t rows,
                         FunctionRef<NodeFeatures()> read);

// Whether the request reads features from this table.
bool has_edge_features(const DataRequest& data, const std::string& relation, const EdgeTableConfig& config);

// Those of the table that `edges` were read from. Unless they are saved ones, they are fitted on the edges
// that are marked in `fitted`, or without marks on all. Every fault is a DataError.
EncodedEdges read_edge_features(const DataRequest& data, const std::string& relation,
                                const SharedTable& table, const EdgeTableConfig& config,
                                const std::string& section, Readings* readings, EdgeList& edges,
                                std::span<const std::uint8_t> fitted = {});

// Appends the reverse of each edge of `from` to `to`, which may be the same list. A loop is its own reverse,
// unless `keeps_loops`.
void add_way_back(const EdgeList& from, EdgeList& to, bool keeps_loops);

// The graph without the repeats of an edge that have its time and its features too, in the relations that
// `features` is not null for.
Graph without_equal_repeats(const Graph& graph, std::span<const NodeFeatures* const> features);

}  // namespace gnntrain
