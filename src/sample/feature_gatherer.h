// Brings the features of a neighbourhood into its batch.
//
// Where the first layer only reduces its neighbours' dense features, that is pushed down to here: the
// rows are summed straight out of the table, and the largest hop is neither relabelled nor copied. Where
// a GPU holds the table, it is pushed down further, and the batch only says what to reduce.
#pragma once

#include <span>
#include <vector>

#include "graph/features.h"
#include "sample/batch.h"
#include "sample/batch_plan.h"
#include "sample/edge_weighting.h"
#include "sample/neighborhood.h"
#include "sample/resident_features.h"

namespace gnntrain {

class FeatureShards;

// Any number of threads may gather at once. The graph must outlive it.
class FeatureGatherer {
 public:
  // `features` has an entry for each node type. With `shards`, dense rows come from their owners, and a batch
  // is complete only when it is sent.
  FeatureGatherer(const Graph& graph, std::vector<NodeFeatures> features, FeatureShards* shards = nullptr);

  // Reduces all the neighbours of every node, once, into a table as large as the features in float32.
  // From then on reduced rows are copied from it, with the same bits, and their edges are not read.
  void reduce_all(const EdgeWeighting& weighting);
  bool has_reduced_all() const { return !reduced_.empty(); }
  std::span<const float> reduced_table(std::size_t relation) const {
    return {reduced_[relation].data(), reduced_[relation].size()};
  }

  // From now on batches leave out what `resident` holds. It must outlive the gatherer and its batches.
  void rely_on(const ResidentFeatures& resident) { resident_ = &resident; }
  // That of `resident`, if it has one.
  std::optional<NeighborDraw> resident_adjacency() const {
    return resident_ == nullptr ? std::nullopt : resident_->adjacency();
  }

  // Whether a sampler must draw the hop that is reduced, or need only count it.
  bool reads_sampled_edges() const {
    return !has_reduced_all() && (resident_ == nullptr || !resident_->draws_reduced_hop());
  }

  // `batch` holds what pack_structure made of the same plan and neighbourhood.
  void gather(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch,
              Array<float>& scratch) const;

 private:
  void gather_type(std::size_t type, const BatchPlan& plan, std::span<const NodeId> nodes,
                   Batch& batch) const;
  void fetch(const BatchPlan& plan, const Neighborhood& neighborhood, Batch& batch) const;

  const Graph* graph_;
  std::vector<NodeFeatures> features_;
  FeatureShards* shards_;
  std::vector<Array<float>> reduced_;  // For each relation.
  const ResidentFeatures* resident_ = nullptr;
};

}  // namespace gnntrain
