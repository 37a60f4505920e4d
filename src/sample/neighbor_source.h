// The seam between a sampler and wherever the edges lie.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "sample/batch_plan.h"
#include "sample/edge_weighting.h"
#include "sample/row_order.h"

namespace gnntrain {

class NeighborSource;

// What all the samplers of a run share. The graph and the weighting must outlive them.
struct Sampling {
  const Graph* graph = nullptr;
  const EdgeWeighting* weighting = nullptr;
  SamplerConfig config;
  BatchPlan plan;
  std::uint64_t seed = 0;
  bool counts_last_hop =
      false;               // The gatherer does not read the edges that are reduced, so they are only counted.
  bool has_times = false;  // Each target has a time, and all its hops see only the edges before that.
  std::shared_ptr<const RowOrder> order;  // As RowOrder::for_sampler gives it.
  bool is_on_device = false;              // The gatherer's GPU draws every hop.
  // Empty where the host has all edges.
  std::function<std::unique_ptr<NeighborSource>(const Sampling&)> new_source;

  std::uint32_t fanout_at(std::size_t level, std::size_t relation) const {
    return low_word(config.fanout_at(level, graph->relations()[relation].name).value_or(Draw::kAll));
  }
  RandomKey stream_at(std::uint64_t step, std::size_t level, std::size_t relation) const {
    return random_stream(seed, Purpose::neighbors, step, low_word(level), low_word(relation));
  }
};

// The nodes of one type whose in-edges a hop draws.
struct HopTargets {
  std::span<const NodeId> nodes;
  std::span<const Time> times;  // If there are any, each node sees only the edges before its own.
};

// It keeps what one batch may not see, so give each producer its own.
class NeighborSource {
 public:
  virtual ~NeighborSource() = default;

  // It is as if the graph had no such edge, until `show_all`.
  virtual void hide(std::size_t relation, NodeId source, NodeId target) = 0;
  virtual void show_all() = 0;
  // For a plain graph whose rows have no order.
  virtual void list_hidden(std::vector<HiddenEdge>& edges) = 0;

  // Draws and weighs the in-edges of a level's nodes. `targets` is by type, and `edges` by relation.
  virtual void draw_hop(std::uint64_t step, std::size_t level, std::span<const HopTargets> targets,
                        std::span<SampledEdges> edges) = 0;
};

// Draws from the adjacency in the host's memory. `sampling` must outlive it.
std::unique_ptr<NeighborSource> make_host_source(const Sampling& sampling);

}  // namespace gnntrain
