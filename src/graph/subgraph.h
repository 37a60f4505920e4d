#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.h"

namespace gnntrain {

// The same nodes, with the edges whose entry in `kept` is not 0. Where that is all of them, nothing is
// copied.
Graph keep_edges(const Graph& graph, std::span<const std::uint8_t> kept);

}  // namespace gnntrain
