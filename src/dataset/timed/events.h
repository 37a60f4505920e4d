// Finds the rows that a forecast's labels come from.
#pragma once

#include <span>

#include "dataset/timed/timeline.h"

namespace gnntrain {

// The tables' edges and `times` are as the files number the nodes, and the result is as `orders` do. Throws
// ConfigError or DataError.
Events find_events(const ForecastConfig& forecast, const GraphTables& tables, StoredGraph& stored,
                   std::span<const Array<Time>> times, std::span<const NodeOrder> orders, bool undirected);

}  // namespace gnntrain
