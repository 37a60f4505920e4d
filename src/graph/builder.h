// Turns lists of edges, in any order, into a Graph. The result depends on neither their order nor the
// number of threads.
#pragma once

#include <span>
#include <vector>

#include "base/array.h"
#include "graph/edge_source.h"
#include "graph/graph.h"

namespace gnntrain {

// Edge i runs from sources[i] to targets[i]; each id must be below its type's count. A directed list
// keeps its repeats. `undirected`, which needs one node type at both ends, adds the reverse edges and
// merges repeats, so a self loop counts once.
struct EdgeList {
  Array<NodeId> sources;
  Array<NodeId> targets;
  bool undirected = false;
  bool merges_repeats = false;  // Though it is directed.
  // Either may be empty. Of merged edges the earliest counts, and of those the heaviest.
  Array<float> weights;  // Finite and not negative.
  Array<Time> times;
  TimeUnit time_unit;
  bool keeps_ids = false;             // The graph then knows which of these each of its edges is.
  Array<NodeId> rows;                 // If given, the id of each. Otherwise that is its place here.
  Array<std::uint64_t> skipped_rows;  // Those of the table that it was read from which made no edge.
};

// Each takes one list for each relation.
Graph build_graph(std::vector<NodeType> types, std::vector<Relation> relations,
                  std::span<const EdgeList> lists);
Graph build_graph(std::vector<NodeType> types, std::vector<Relation> relations,
                  std::span<const EdgeSource* const> lists);

// `graph`, which was built from `lists`, with their weights, times and ids if any has them. The copies of a
// repeated edge are ordered by time, and then by weight.
Graph with_edge_values(const Graph& graph, std::span<const EdgeList> lists);

}  // namespace gnntrain
