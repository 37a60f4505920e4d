// Draws the neighbourhood of some targets, anew for each layer. Draws are keyed by (seed, step, hop,
// relation, node, time), so a batch depends neither on the number of threads nor on the batches before it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sample/batch_plan.h"
#include "sample/edge_weighting.h"
#include "sample/hidden_edges.h"
#include "sample/id_map.h"
#include "sample/labor_draw.h"
#include "sample/neighborhood.h"
#include "sample/ranked_draw.h"
#include "sample/sampler_config.h"
#include "sample/timed_id_map.h"

namespace gnntrain {

class ResidentFeatures;

// No training step has its draws.
inline constexpr std::uint64_t kEvaluationStep = UINT64_MAX;

// What all the samplers of a run share. The graph and the weighting must outlive them.
struct Sampling {
  const Graph* graph = nullptr;
  const EdgeWeighting* weighting = nullptr;
  SamplerConfig config;
  BatchPlan plan;
  std::uint64_t seed = 0;
  bool counts_last_hop = false;  // The gatherer does not read its edges, so they are only counted.
  bool has_times = false;        // Each target has a time, and all its hops see only the edges before that.
  std::shared_ptr<const RowOrder> order;         // As RowOrder::for_sampler gives it.
  const ResidentFeatures* drawn_from = nullptr;  // If set, its device draws every hop of a training batch.

  std::uint32_t fanout_at(std::size_t level, std::size_t relation) const {
    return low_word(config.fanout_at(level, graph->relations()[relation].name).value_or(Draw::kAll));
  }
  RandomKey stream_at(std::uint64_t step, std::size_t level, std::size_t relation) const {
    return random_stream(seed, Purpose::neighbors, step, low_word(level), low_word(relation));
  }
};

// Reuses its memory between calls, so give each producer its own.
class NeighborSampler {
 public:
  explicit NeighborSampler(Sampling sampling);

  const Sampling& sampling() const { return sampling_; }

  // The result lasts until the next call. A target that is repeated has a row for each time.
  const Neighborhood& sample(std::size_t type, std::span<const NodeId> targets, std::uint64_t step);

  // The same in steps, for targets of several types: `begin`, any `add_targets` and `hide`, then `draw`.
  void begin();
  // Replaces each node by its row. Without `has_times`, the time means nothing.
  void add_targets(std::size_t type, std::span<NodeId> nodes, Time time);
  // It is as if the graph had no such edge.
  void hide(std::size_t relation, NodeId source, NodeId target);
  const Neighborhood& draw(std::uint64_t step);

 private:
  void draw_edges(std::size_t level, std::size_t relation, std::uint64_t step);
  void list_level(std::size_t level);
  void relabel_level(std::size_t level);
  void group_timed_rows();

  Sampling sampling_;
  std::vector<IdMap> ids_;              // For each type.
  std::vector<TimedIdMap> timed_ids_;   // In their place, with times.
  std::vector<Adjacency> adjacencies_;  // For each relation.
  std::vector<HiddenEdges> hidden_;     // Likewise.
  RankedScratch ranked_scratch_;
  LaborScratch scratch_;
  Neighborhood result_;
};

}  // namespace gnntrain
