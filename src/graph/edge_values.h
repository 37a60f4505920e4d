#pragma once

#include <span>

#include "graph/builder.h"

namespace gnntrain {

// `graph`, which was built from `lists`, with their weights and times if any has them. The copies of a
// repeated edge are ordered by time, and then by weight.
Graph with_edge_values(const Graph& graph, std::span<const EdgeList> lists);

}  // namespace gnntrain
