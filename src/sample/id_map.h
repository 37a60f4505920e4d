#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/array.h"
#include "graph/graph.h"

namespace gnntrain {

// A list of nodes that finds each node's place in it. Clearing it costs as much as filling it did,
// whatever the size of the graph.
class IdMap {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  enum class Kind {
    dense,  // A slot for every node of the type: the fastest.
    hashed  // Memory in proportion to the list.
  };

  // The kind for a map that every sampler thread has a copy of.
  static Kind kind_for(std::size_t node_count);

  IdMap(std::size_t node_count, Kind kind);

  void clear();

  // Lists every one of `nodes`, repeats too. A repeated node is found at its first place.
  void append(std::span<const NodeId> nodes);

  // Replaces each node by its place, first adding to the list any that is not on it.
  void relabel(std::span<NodeId> nodes);

  // kAbsent for a node that is not listed, provided that some node is. Any number of threads may call it at
  // once.
  std::uint32_t find(NodeId node) const { return places_[slot_of(node)] - 1; }

  std::span<const NodeId> nodes() const { return {nodes_.data(), nodes_.size()}; }

 private:
  std::size_t home_of(NodeId node) const { return (node * 0x9E3779B97F4A7C15ULL) >> shift_; }

  // Where the node is, or would go.
  std::size_t slot_of(NodeId node) const {
    if (kind_ == Kind::dense) return node;
    std::size_t slot = home_of(node);
    while (places_[slot] != 0 && keys_[slot] != node) slot = (slot + 1) & (places_.size() - 1);
    return slot;
  }

  void make_room(std::size_t count);
  void remember(std::size_t place);
  template <Kind Which>
  void relabel_as(std::span<NodeId> nodes);

  Kind kind_;
  Array<NodeId> nodes_;
  Array<std::uint32_t> places_;  // One more than the place, or 0 for a free slot.
  Array<NodeId> keys_;
  int shift_ = 0;
};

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
