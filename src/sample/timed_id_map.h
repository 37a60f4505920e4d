#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.h"

namespace gnntrain {

// As IdMap, for nodes as they are seen at some time. One node at two times has two places.
class TimedIdMap {
 public:
  void clear();
  // Replaces each node by its place, first adding to the list any that is not on it.
  void relabel(std::span<NodeId> nodes, Time time);

  std::span<const NodeId> nodes() const { return nodes_; }
  std::span<const Time> times() const { return times_; }

 private:
  std::uint32_t& slot_of(NodeId node, Time time);

  Array<NodeId> nodes_;
  Array<Time> times_;
  Array<std::uint32_t> slots_;  // One more than a place, or 0. At most half are taken.
};

}  // namespace gnntrain
