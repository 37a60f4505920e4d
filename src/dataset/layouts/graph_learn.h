// graph-learn's tables: node_table, edge_table and, optionally, train_table, val_table and test_table.
#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

bool is_graph_learn_folder(const std::filesystem::path& path);

// graph-learn samples along out-edges, so a row's source hears from its destination.
StoredGraph read_graph_learn(const std::filesystem::path& folder, const DataRequest& data);

}  // namespace gnntrain
