// A whole graph in one .npz file, as gnn-benchmark or the heterophilous-graphs benchmark stores it.
#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// Whether this is named *.npz and has the edges of either. Throws DataError if it is damaged.
bool is_npz_graph(const std::filesystem::path& path);

StoredGraph read_npz_graph(const std::filesystem::path& path, const DataRequest& data);

}  // namespace gnntrain
