// Files that hold edges only. The labels may lie beside them, as `read_labels_beside` describes.
#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

bool is_matrix_market(const std::filesystem::path& path);

// Entry (i, j) is an edge from i to j, and ids count from 1. A symmetric matrix is undirected.
StoredGraph read_matrix_market(const std::filesystem::path& path, const DataRequest& data);

bool is_snap_list(const std::filesystem::path& path);

// Two whole numbers start each line. The graph is undirected if a comment says so.
StoredGraph read_snap_list(const std::filesystem::path& path, const DataRequest& data);

}  // namespace gnntrain
