// What a data set has where each of many graphs is an example. Their nodes and edges lie side by side in its
// one Graph, and its labels and split are of the graphs.
#pragma once

#include <span>
#include <vector>

#include "encode/node_ids.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

struct WholeGraphs {
  // The nodes of one type, graph after graph and ascending within each.
  struct Members {
    SharedArray<NodeId> offsets;
    SharedArray<NodeId> nodes;

    std::span<const NodeId> of(NodeId graph) const {
      return nodes.subspan(offsets[graph], offsets[graph + 1] - offsets[graph]);
    }
  };

  std::vector<Members> members;  // For each type. Empty unless the examples are whole graphs.
  NodeIds ids;
  NodeFeatures features;  // Their own.

  std::size_t count() const { return members.empty() ? 0 : members[0].offsets.size() - 1; }
};

}  // namespace gnntrain
