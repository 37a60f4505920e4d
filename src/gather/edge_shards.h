// Sampling from a graph whose in-edges lie with the ranks that own their targets.
//
// For each hop a batch sends one request to each owner, for all relations together, and the owner draws.
// Draws are keyed by the node, so a batch is exactly that of a replicated graph. The rank that asked
// weighs the edges. With times, symmetric weights take a second exchange, for the degrees of the sources.
#pragma once

#include <memory>
#include <optional>

#include "base/stage_clock.h"
#include "sample/neighbor_source.h"

namespace gnntrain {

class FeatureShards;
struct Dataset;

// A rank owns the nodes whose features it holds, and reads no other row of the adjacency for a draw. It
// answers on threads of its own, since the producers that ask sleep until they have their replies.
class EdgeShards {
 public:
  // Collective. From now on `shards` keeps the result, and passes it the requests for edges.
  static void attach(FeatureShards& shards, const Graph& graph);
  // Null unless the data set's edges are sharded.
  static EdgeShards* of(const Dataset& dataset);

  explicit EdgeShards(FeatureShards& shards);
  ~EdgeShards();

  // Serves this graph too, and lets go of the pages of a mapped one. Collective, unless it is served already.
  void add(const Graph& graph);

  // Makes `sampling`, whose graph must be served, draw through the owners. They order their rows for a
  // sampler of this type, if one is given.
  void redirect(Sampling& sampling, std::optional<SamplerType> order);

  // This rank's part of the edges' arrays.
  std::size_t own_bytes(const Graph& graph) const;
  // The producers' wait for replies, and the drawing for other ranks.
  const StageClock& waiting() const;
  const StageClock& serving() const;

 private:
  class State;
  class Source;
  std::unique_ptr<State> state_;
};

// Of all the arrays that lie beside the sources.
std::size_t edge_bytes(const Graph& graph);

}  // namespace gnntrain
