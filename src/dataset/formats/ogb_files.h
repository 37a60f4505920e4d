// The kinds of file in OGB's layouts. Every fault is a DataError.
#pragma once

#include <filesystem>

#include "dataset/formats/stored_graph.h"
#include "io/npy.h"
#include "table/table_views.h"

namespace gnntrain::ogb {

// A list that has an entry for each graph.
Array<std::uint32_t> read_counts(const std::filesystem::path& path);

// The one number of such a list.
std::size_t read_count(const std::filesystem::path& path);
std::size_t read_count(const NpyArray& array);
std::size_t check_node_count(std::size_t nodes, const std::filesystem::path& raw);

void read_labels(const std::filesystem::path& path, std::size_t nodes, bool numeric, StoredGraph& stored);
void read_labels(const NpyArray& labels, std::size_t nodes, bool numeric, StoredGraph& stored);
// From edge.csv in `folder`.
EdgeList read_edges(const std::filesystem::path& folder, std::size_t sources, std::size_t targets);
NodeFeatures read_features(const std::filesystem::path& path, std::size_t rows, const char* what = "nodes");

// From edge-feat.csv in `folder`, if it is there.
EncodedEdges read_edge_features(const std::filesystem::path& folder, const std::string& relation,
                                std::size_t edges, const DataRequest& data);

// The folder raw/ of a set of whole graphs.
StoredGraph read_graphs(const std::filesystem::path& raw, bool undirected, const DataRequest& data);
// From the folder with train.csv, valid.csv and test.csv.
SplitIds read_scheme(const std::filesystem::path& scheme, const StoredGraph& stored);

// Whether the folder has a split in .pt files alone, as a link set does.
bool holds_links(const std::filesystem::path& scheme);
// Sets `stored.links`, and makes the graph that of the links of all three sides.
void read_link_scheme(const std::filesystem::path& scheme, const DataRequest& data, StoredGraph& stored);

}  // namespace gnntrain::ogb
