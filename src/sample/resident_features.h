// What a GPU keeps of a plain graph's dense features and edges for a whole run, so that batches need not
// carry it.
#pragma once

#include <span>

#include "compute/device_array.h"
#include "graph/features.h"
#include "sample/batch.h"
#include "sample/edge_weighting.h"

namespace gnntrain {

// The features as they lie in the host's memory.
FeatureTable host_table(const DenseFeatures& dense);

// It starts empty. Once it is filled, any number of threads may read it at once.
class ResidentFeatures {
 public:
  ResidentFeatures(Backend& backend, DenseFeatures dense);

  void hold_all_rows();
  void hold_rows(std::span<const NodeId> nodes);
  // These two are for use with all rows: each node's reduced neighbours, and the means to list or draw them.
  void hold_reduced(std::span<const float> table);
  void hold_adjacency(const Graph& graph, const EdgeWeighting& weighting);
  // With the adjacency: from now on the device draws the hop that it reduces.
  void draw_reduced_hop(std::uint32_t fanout, bool replace);

  bool holds_all_rows() const { return holds_all_; }
  bool draws_reduced_hop() const { return reduced_draw_.has_value(); }
  // It takes all neighbours. None unless the adjacency is held.
  const std::optional<NeighborDraw>& adjacency() const { return adjacency_; }
  // False if a batch does as well to carry plain float32 rows.
  bool needs_lookup() const { return table_.rows > 0 || table_.halves; }

  // Adds to the buffer what the device needs to find the rows of `nodes`, which are the first of `listed`.
  RowLookup add_lookup(BatchBuffer& buffer, Slice<NodeId> listed, std::span<const NodeId> nodes) const;

  // The same for reducing a block's hop. Needs all rows.
  void add_reduction(BatchBuffer& buffer, const SampledEdges& edges, Block& block) const;

  // These two stand in for the two above in a batch that the device draws.
  RowLookup lookup_of(Slice<NodeId> nodes) const { return {.table = table_, .places = nodes}; }
  DeviceReduction drawn_reduction(RandomKey stream) const;

 private:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  DenseFeatures dense_;
  FeatureTable table_;
  bool holds_all_ = false;
  Array<std::uint32_t> places_;  // Of each node in a table of some rows.
  std::optional<NeighborDraw> adjacency_;
  std::optional<NeighborDraw> reduced_draw_;

  DeviceArray<std::byte> rows_;
  DeviceArray<float> reduced_;
  DeviceArray<EdgeOffset> offsets_;
  DeviceArray<NodeId> sources_;
  DeviceArray<float> inverse_roots_;
};

}  // namespace gnntrain
