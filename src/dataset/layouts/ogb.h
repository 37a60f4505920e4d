// The Open Graph Benchmark's folders: raw/ as CSV or as .npz files, and split/SCHEME/.
#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

bool is_ogb_folder(const std::filesystem::path& path);

StoredGraph read_ogb(const std::filesystem::path& folder, const DataRequest& data);

}  // namespace gnntrain
