// The folders of DGL's CSVDataset: meta.yaml, and the tables that it names.
#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

bool is_dgl_folder(const std::filesystem::path& path);

StoredGraph read_dgl_csv(const std::filesystem::path& folder, const DataRequest& data);

}  // namespace gnntrain
