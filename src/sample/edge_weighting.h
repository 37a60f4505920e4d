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
  // Without `lists_roots` it reads no edges now, and serves only `visible_root`.
  EdgeWeighting(const Graph& graph, Reduction reduction, bool lists_roots = true);

  // The places that a draw must leave at the end of each row.
  std::size_t spare() const {
    return reduction_ == Reduction::symmetric_with_loops || reduction_ == Reduction::sum_with_loops ? 1 : 0;
  }

  Reduction reduction() const { return reduction_; }
  bool is_symmetric() const {
    return reduction_ == Reduction::symmetric || reduction_ == Reduction::symmetric_with_loops;
  }
  // Of all nodes, type after type.
  std::size_t place_of(std::size_t type, NodeId node) const { return first_nodes_[type] + node; }
  std::span<const float> inverse_roots() const { return {inverse_roots_.data(), inverse_roots_.size()}; }

  // Sets the weights and fills the spare places. The sources must not have been relabelled. Degrees count
  // only the edges that the draw may see.
  void apply(const Draw& draw, SampledEdges& edges) const;
  // Of the node's degree as the draw's `row` sees it, for the symmetric reductions.
  float visible_root(const Draw& draw, std::size_t row, std::size_t type, NodeId node) const;

 private:
  // The same, from a table where there is one.
  float inverse_root(const Draw& draw, std::size_t row, std::size_t type, NodeId node) const;
  void weigh_symmetric(const Draw& draw, SampledEdges& edges, std::size_t row) const;

  Reduction reduction_;
  std::vector<Relation> relations_;
  std::vector<Adjacency> adjacencies_;
  std::vector<std::size_t> first_nodes_;
  Array<float> inverse_roots_;  // Of each node's degree; 0 where that is 0.
};

// For a graph with weights: sets those of the drawn edges and of the rows' loops, as FetchedRows has them.
void read_graph_weights(const Draw& draw, SampledEdges& edges, Array<float>& loops);

// A weighting's inverse roots, as the edges that one batch hides change them.
class BatchRoots {
 public:
  explicit BatchRoots(const EdgeWeighting& weighting) : weighting_(weighting) {}

  // For Draw::inverse_roots. Empty until one has been set.
  std::span<const float> all() const { return roots_; }
  void set(std::size_t type, NodeId node, float root);
  // It takes time only for those that were set.
  void restore();

 private:
  const EdgeWeighting& weighting_;
  std::vector<float> roots_;
  std::vector<std::size_t> changed_;
};

}  // namespace gnntrain
