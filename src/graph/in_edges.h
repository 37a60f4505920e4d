// Sorts one relation's edges into rows.
//
// A list that is ordered by target is the rows already, and so is a symmetric one that is ordered by
// source; one streaming pass both finds that out and copies it, at 4 bytes an edge. Any other list is
// spread over buckets of neighbouring rows, and each bucket is sorted in cache, at 6 bytes an edge.
#pragma once

#include <cstddef>

#include "base/array.h"
#include "graph/edge_source.h"
#include "graph/graph.h"

namespace gnntrain {

// CSR with a row per target node. Within a row, sources ascend.
struct InEdges {
  Array<EdgeOffset> offsets;
  Array<NodeId> sources;
};

InEdges sort_in_edges(const EdgeSource& edges, std::size_t source_count, std::size_t target_count);

// Keeps one of each run of equal sources.
void merge_repeats(InEdges& rows);

}  // namespace gnntrain
