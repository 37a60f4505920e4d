// Finds the rows that a forecast's labels come from.
#pragma once

#include <optional>
#include <span>

#include "dataset/timed/timeline.h"

namespace gnntrain {

// The tables' edges and `times` are as the files number the nodes, and the result is as `orders` do. If
// `undirected` is empty, the edges' file decides. Throws ConfigError or DataError.
Events find_events(const ForecastConfig& forecast, const GraphTables& tables, StoredGraph& stored,
                   std::span<const Array<Time>> times, std::span<const NodeOrder> orders,
                   std::optional<bool> undirected);

}  // namespace gnntrain
