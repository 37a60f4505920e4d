#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sample/sampled_edges.h"

namespace gnntrain {

// The nodes and edges of a batch, before any features. batch_plan.h says what a level is.
struct Neighborhood {
  std::vector<std::span<const NodeId>> nodes;    // [type]: the last level, and so all of them.
  std::vector<std::vector<std::size_t>> counts;  // [level][type]

  // [level][relation]: the in-edges of that level's nodes. Their sources are places in the next level;
  // where there is none, they are nodes of the graph.
  std::vector<std::vector<SampledEdges>> hops;

  // The hops from this one on are the same as the one before it, and only say how many edges they have.
  std::size_t first_repeated_hop = SIZE_MAX;

  // For a device that is to draw hops: what they may not see.
  std::vector<HiddenEdge> hidden;

  // With times, a node has a row for each time that it is seen at. Otherwise this is empty.
  struct TimedRows {
    std::span<const Time> times;
    std::span<const NodeId> distinct;  // The nodes, each once.
    Array<std::uint32_t> places;       // Of each row's node among those.
  };
  std::vector<TimedRows> timed;  // [type]
};

}  // namespace gnntrain
