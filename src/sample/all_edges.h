// Whole rows of the adjacency, a bounded number at a time.
#pragma once

#include <cstddef>
#include <span>

#include "sample/edge_weighting.h"

namespace gnntrain {

// A chunk has at most this many rows and edges, unless it is one row with more edges than that.
struct ChunkLimits {
  std::size_t rows = std::size_t{1} << 13;
  std::size_t edges = std::size_t{1} << 21;
};

// How many of the leading `nodes` make up a chunk: at least one.
std::size_t chunk_length(const Adjacency& adjacency, std::span<const NodeId> nodes, ChunkLimits limits);

// Sets `edges` to every in-edge of `nodes`, weighted.
void take_all_edges(const Adjacency& adjacency, const EdgeWeighting& weighting, std::span<const NodeId> nodes,
                    SampledEdges& edges, bool lists_ids = false);

}  // namespace gnntrain
