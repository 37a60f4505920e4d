// Every fixed reduction of neighbours is a weighted sum, so a model's kernels see weights alone.
#pragma once

#include <cstddef>
#include <vector>

#include "sample/sampled_edges.h"

namespace gnntrain {

// Any number of threads may use one at once.
class EdgeWeighting {
 public:
  // Only the symmetric reductions use the graph's weights, and for them a node's degree is that in all
  // relations. On a typed graph, attention gets no loops, and the symmetric reduction may have none.
  EdgeWeighting(const Graph& graph, Reduction reduction);

  // The places that a draw must leave at the end of each row.
  std::size_t spare() const {
    return reduction_ == Reduction::symmetric_with_loops || reduction_ == Reduction::sum_with_loops ? 1 : 0;
  }

  Reduction reduction() const { return reduction_; }
  // Of all nodes, type after type.
  std::size_t place_of(std::size_t type, NodeId node) const { return first_nodes_[type] + node; }
  std::span<const float> inverse_roots() const { return {inverse_roots_.data(), inverse_roots_.size()}; }

  // Sets the weights and fills the spare places. The sources must not have been relabelled. Degrees count
  // only the edges that the draw may see.
  void apply(const Draw& draw, SampledEdges& edges) const;
  // Of the node's degree as the draw's `row` sees it, for the symmetric reductions.
  float inverse_root(const Draw& draw, std::size_t row, std::size_t type, NodeId node) const;

 private:
  void weigh_symmetric(const Draw& draw, SampledEdges& edges, std::size_t row) const;

  Reduction reduction_;
  std::vector<Relation> relations_;
  std::vector<Adjacency> adjacencies_;
  std::vector<std::size_t> first_nodes_;
  Array<float> inverse_roots_;  // Of each node's degree; 0 where that is 0.
};

}  // namespace gnntrain
