// What a model needs of its batches. Producers prepare that and nothing else.
//
// Level 0 is the targets, and level h + 1 is level h followed by its neighbours. So within a node type
// each level is a prefix of the next, and a node's own row needs no gather.
#pragma once

#include <cstdint>
#include <vector>

namespace gnntrain {

struct LevelNeeds {
  bool dense = false;             // The nodes' dense features.
  bool bags = false;              // Their sparse features,
  bool transposed_bags = false;   // and those by column, for the backward pass.
  bool edges = false;             // Their in-edges, as places in the next level,
  bool transposed_edges = false;  // and those by source.
  bool edges_by_source = false;   // The same, with each one's place among `edges` and no weight.
  bool edge_ids = false;          // Which of the graph's edges those are. The graph must have kept its ids.
  bool reduced = false;     // Their neighbours' dense features, already reduced. Only at the last level.
  bool embeddings = false;  // Their learned vectors are trained. Only at the last level.
  std::size_t most_bag_columns = SIZE_MAX;  // Of wider bags, only the columns that occur are transposed.
};

using BatchPlan = std::vector<LevelNeeds>;

}  // namespace gnntrain
