#pragma once

#include <cstdint>
#include <memory>

#include "graph/graph.h"
#include "sample/sampler_config.h"

namespace gnntrain {

// Orders each row of a graph by time and then by weight, and keeps running sums along it. The past is then a
// prefix of a row, the latest or heaviest edges are its end, and a weighted draw is a binary search. Light
// edges come first, so heavy ones do not round them away.
//
// An edge's place in that order is its rank. All arrays lie beside the graph's sources.
struct RowOrder {
  struct Rows {
    std::size_t first = 0;
    std::size_t count = 0;
  };

  // With `only`, which is by node type, the other rows are left untouched and so take no memory.
  RowOrder(const Graph& graph, SamplerType type, std::span<const Rows> only = {});

  static bool is_needed(const Graph& graph, SamplerType type, bool hides_edges, bool has_times);
  // Null where a sampler of this type needs none.
  static std::shared_ptr<const RowOrder> for_sampler(const Graph& graph, SamplerType type, bool hides_edges,
                                                     bool has_times);
  static std::size_t bytes_for(const Graph& graph, SamplerType type, bool hides_edges, bool has_times);

  // Of the edge at `position` in the node's row.
  std::uint32_t rank_of(const Adjacency& adjacency, NodeId node, std::uint32_t position) const;

  Array<std::uint32_t> positions;  // For each rank.
  Array<double> weight_sums;       // Up to and including each rank. Empty without weights.
  Array<double> degree_sums;       // The same of the sources' degrees, for the sampler `in_degree`.
  bool follows_table;              // Among equal times, in place of the weights.
  bool is_as_stored = false;       // Every rank is its position, so `positions` need not be read.
};

}  // namespace gnntrain
