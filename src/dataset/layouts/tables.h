#pragma once

#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// The graph in the tables that the config names.
StoredGraph read_tables(const DataRequest& data);

}  // namespace gnntrain
