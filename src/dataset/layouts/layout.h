// Tells which layout data.path has, and reads it.
#pragma once

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// `data.path` is a folder, a file or an archive. A fault in the data is a DataError.
StoredGraph read_layout(const DataRequest& data);

}  // namespace gnntrain
