// Every node and edge that the exact outputs of some targets depend on, handed out in chunks of
// bounded size. Only the list of nodes is ever held whole.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "gather/feature_gatherer.h"
#include "sample/all_edges.h"
#include "sample/id_map.h"

namespace gnntrain {

// The references must outlive it.
class FullNeighborhood {
 public:
  FullNeighborhood(const Graph& graph, const EdgeWeighting& weighting, const FeatureGatherer& gatherer,
                   BatchPlan plan, std::span<const NodeId> targets, ChunkLimits limits,
                   std::size_t target_type = 0);

  // The number of nodes, by level and type.
  const std::vector<std::vector<std::size_t>>& counts() const { return counts_; }

  // Where the gatherer's GPU holds the adjacency, batches leave the listing of edges to it from now on.
  void list_edges_on(Backend& backend);

  // Makes `batch` a batch of one level: a chunk of `level`'s rows of one type, from `first` on. Its edges
  // lead to places in the whole of the next level. Returns the number of rows.
  std::size_t fill(std::size_t level, std::size_t type, std::size_t first, Batch& batch);

 private:
  // Of each type, the sources of the edges that the next level adds: ascending, and each once.
  std::vector<std::vector<NodeId>> reached_nodes() const;
  void add_level();
  EdgeListing add_listing(const NeighborDraw& draw, bool with_places, BatchBuffer& buffer) const;

  const Graph* graph_;
  const EdgeWeighting* weighting_;
  const FeatureGatherer* gatherer_;
  BatchPlan plan_;
  ChunkLimits limits_;
  std::vector<IdMap> ids_;  // For each type.
  std::vector<std::vector<std::size_t>> counts_;
  std::optional<NeighborDraw> on_device_;
  std::optional<DeviceArray<std::uint32_t>> device_places_;  // Of each node in the last level.
  Neighborhood chunk_;
  Array<float> scratch_;
};

}  // namespace gnntrain
