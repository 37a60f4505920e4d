// Brings the features of a neighbourhood into its batch.
//
// Where the first layer only reduces its neighbours' dense features, that is pushed down to here: the
// rows are summed straight out of the table, and the largest hop is neither relabelled nor copied. Where
// a GPU holds the table, it is pushed down further, and the batch only says what to reduce.
#pragma once

#include <algorithm>
#include <vector>

#include "compute/device_array.h"
#include "gather/edge_gatherer.h"
#include "gather/feature_store.h"
#include "graph/features.h"
#include "sample/batch.h"
#include "sample/batch_plan.h"
#include "sample/edge_weighting.h"
#include "sample/neighborhood.h"

namespace gnntrain {

class FeatureShards;

// Any number of threads may gather at once. The graph must outlive it.
class FeatureGatherer {
 public:
  // `features` has an entry for each node type. With `shards`, dense rows come from their owners, and a batch
  // is complete only when it is sent.
  FeatureGatherer(const Graph& graph, const std::vector<NodeFeatures>& features,
                  FeatureShards* shards = nullptr, std::span<const EdgeFeatures> edges = {});

  // Reduces all the neighbours of every node, once, into a table as large as the features in float32.
  // From then on reduced rows are copied from it, with the same bits, and their edges are not read.
  // `reducible` is as in LevelNeeds.
  void reduce_all(const EdgeWeighting& weighting, const std::vector<bool>& reducible = {});
  bool has_reduced_all() const { return !reduced_.empty(); }

  FeatureStore& store(std::size_t type) { return stores_[type]; }
  const FeatureStore& store(std::size_t type) const { return stores_[type]; }
  // A GPU keeps all dense rows from now on, and what `reduce_all` has made.
  void hold_features(Backend& backend);
  bool holds_features() const { return std::ranges::any_of(stores_, &FeatureStore::holds_all_rows); }
  // For a plain graph whose features it holds: the means to list or draw edges.
  void hold_adjacency(Backend& backend, const EdgeWeighting& weighting);
  // It takes all neighbours. None unless the adjacency is held.
  std::optional<NeighborDraw> resident_adjacency() const {
    return adjacency_ ? std::optional(adjacency_->draw) : std::nullopt;
  }
  // With the adjacency: from now on the device draws the hop that it reduces.
  void draw_reduced_hop(std::uint32_t fanout, bool replace);
  DeviceReduction drawn_reduction(Slice<NodeId> nodes, RandomKey stream, Slice<HiddenEdge> hidden) const;

  // Whether a sampler must draw the hop that is reduced, or need only count it.
  bool reads_sampled_edges() const { return !has_reduced_all() && !reduced_draw_; }

  // `batch` holds what pack_structure made of the same plan and neighbourhood.
  void gather(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch,
              Array<float>& scratch) const;

 private:
  struct DeviceAdjacency {
    explicit DeviceAdjacency(Backend& backend) : offsets(backend), sources(backend), inverse_roots(backend) {}

    DeviceArray<EdgeOffset> offsets;
    DeviceArray<NodeId> sources;
    DeviceArray<float> inverse_roots;
    NeighborDraw draw;
  };

  // All of a relation's neighbours, for every node that it reaches.
  struct Reduced {
    Array<float> rows;
    Array<float> weight_sums;
    std::optional<DeviceArray<float>> on_device;
  };

  void add_edge_features(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch) const;
  void add_shares(const LevelNeeds& needs, const Neighborhood& neighborhood, Batch& batch) const;
  void add_reduced(std::size_t relation, bool may_round, const Neighborhood& neighborhood, Batch& batch,
                   Array<float>& scratch) const;
  void fetch(const LevelNeeds& needs, const Neighborhood& neighborhood, Batch& batch) const;

  const Graph* graph_;
  std::vector<FeatureStore> stores_;  // For each type.
  FeatureShards* shards_;
  std::vector<EdgeGatherer> edges_;  // For each relation, if any has features.
  std::vector<Reduced> reduced_;     // For each relation.
  std::optional<DeviceAdjacency> adjacency_;
  std::optional<NeighborDraw> reduced_draw_;
};

}  // namespace gnntrain
