// What a model needs of its batches. Producers prepare that and nothing else.
//
// Level 0 is the targets, and level h + 1 is level h followed by its neighbours. So within a node type
// each level is a prefix of the next, and a node's own row needs no gather.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace gnntrain {

// What is made of the features of a level's in-edges: a row for each edge, or one for each node.
enum class EdgeUse { none, each, sums, largest };

struct LevelNeeds {
  bool dense = false;             // The nodes' dense features.
  bool bags = false;              // Their sparse features,
  bool transposed_bags = false;   // and those by column, for the backward pass.
  bool edges = false;             // Their in-edges, as places in the next level,
  bool transposed_edges = false;  // and those by source.
  bool edges_by_source = false;   // The same, with each one's place among `edges` and no weight.
  bool edge_ids = false;  // Which of the graph's edges those are, if it has kept ids, and their times.
  EdgeUse edge_features = EdgeUse::none;  // They need those ids.
  bool transposed_edge_features = false;  // The sparse ones by column.
  bool edge_targets = false;              // The row that each edge leads to.
  // Their neighbours' dense features, already reduced. Only at the last hop. If no other relation is left,
  // there is no next level.
  bool reduced = false;
  std::vector<bool> reducible;              // The relations that `reduced` is for; empty for all.
  bool shares = false;                      // See NodeRows.
  bool may_round = false;                   // Only products in bfloat16 read the dense and reduced features.
  bool embeddings = false;                  // Their learned vectors are trained. Only at the last level.
  std::size_t most_bag_columns = SIZE_MAX;  // Of wider bags, only the columns that occur are transposed.

  bool reduces(std::size_t relation) const { return reduced && (reducible.empty() || reducible[relation]); }
};

using BatchPlan = std::vector<LevelNeeds>;

// The column of a type's shares that is for `relation`. For the number of relations it is their width.
inline std::size_t share_column(std::span<const Relation> relations, std::size_t type, std::size_t relation) {
  return 1 + static_cast<std::size_t>(
                 std::ranges::count(relations.first(relation), type, &Relation::target_type));
}

}  // namespace gnntrain
