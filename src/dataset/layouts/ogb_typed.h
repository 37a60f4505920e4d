#pragma once

#include <filesystem>

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// The folder raw/ of an OGB data set with several types of node or edge, in CSV or binary files.
StoredGraph read_typed_ogb(const std::filesystem::path& raw, const DataRequest& data);

}  // namespace gnntrain
