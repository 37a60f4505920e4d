// A reader for each layout of files that a graph may have.
#pragma once

#include <filesystem>
#include <optional>

#include "dataset/formats/stored_graph.h"

namespace gnntrain {

// The folders of DGL's CSVDataset: meta.yaml, and the tables that it names.
bool is_dgl_folder(const std::filesystem::path& path);
StoredGraph read_dgl_csv(const std::filesystem::path& folder, const DataRequest& data);

// The file of ids and classes beside a file of edges, as SNAP publishes them: such as NAME-labels.txt or
// NAME.node_labels. The next two layouts take their labels from it.
std::optional<std::filesystem::path> find_labels(const std::filesystem::path& edges);

// Matrix Market. Entry (i, j) is an edge from i to j, and ids count from 1. A symmetric matrix is undirected.
bool is_matrix_market(const std::filesystem::path& path);
StoredGraph read_matrix_market(const std::filesystem::path& path, const DataRequest& data);

// SNAP's lists. Two whole numbers start each line. The graph is undirected if a comment says so.
bool is_snap_list(const std::filesystem::path& path);
StoredGraph read_snap_list(const std::filesystem::path& path, const DataRequest& data);

// The TU collection's folders of whole graphs: NAME_A.txt, NAME_graph_indicator.txt and others.
bool is_tu_folder(const std::filesystem::path& path);
bool has_tu_classes(const std::filesystem::path& folder);
StoredGraph read_tu_folder(const std::filesystem::path& folder, const DataRequest& data);

// graph-learn's tables: node_table, edge_table and, optionally, train_table, val_table and test_table.
// graph-learn samples along out-edges, so a row's source hears from its destination.
bool is_graph_learn_folder(const std::filesystem::path& path);
StoredGraph read_graph_learn(const std::filesystem::path& folder, const DataRequest& data);

// A whole graph in one .npz file, as gnn-benchmark or the heterophilous-graphs benchmark stores it. Both
// throw DataError for a damaged file.
bool is_npz_graph(const std::filesystem::path& path);
StoredGraph read_npz_graph(const std::filesystem::path& path, const DataRequest& data);

// A graph as a folder of NumPy files:
//
//   edge_index.npy    integers, [2, E] or [E, 2]; it is streamed and never held whole
//   edge_attr.npy     optional: dense features, a row for each edge
//   x.npy or x.npz    dense features, mapped if they are C-order float32 or float16; or a SciPy sparse matrix
//   y.npy             a class, a number or a row of flags for each node
//   train_idx.npy, val_idx.npy, test_idx.npy
//                     node numbers or masks; also named *_mask.npy, and valid_* for val_*
//
// Without any of the last three the split is left empty; with the first, either other may be missing.
bool is_numpy_folder(const std::filesystem::path& path);
StoredGraph read_numpy_folder(const std::filesystem::path& folder, const DataRequest& data);

// The Open Graph Benchmark's folders: raw/ as CSV or as .npz files, and split/SCHEME/.
bool is_ogb_folder(const std::filesystem::path& path);

// Whether such a folder has a split of links, and no labels.
bool is_ogb_link_set(const std::filesystem::path& folder);
StoredGraph read_ogb(const std::filesystem::path& folder, const DataRequest& data);

// The folder raw/ of an OGB data set with several types of node or edge, in CSV or binary files.
StoredGraph read_typed_ogb(const std::filesystem::path& raw, const DataRequest& data);

// The graph in the tables that the config names.
StoredGraph read_tables(const DataRequest& data);

}  // namespace gnntrain
