// Some links as a graph to count paths in, at a cost that hubs cannot raise.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "task/links/links.h"

namespace gnntrain {

// A node's tie to another: all the links between the two.
struct Tie {
  NodeId node = 0;
  float links = 0;    // From the row's node. Within one node type, a reverse link makes a tie without any.
  float recency = 0;  // Each link adds up to 1, and the less the more links came after it.
};

// A row for each node: the most recent ties first, and otherwise in one shuffled order that all rows share.
class TieRows {
 public:
  TieRows() = default;
  // `forward` gives each source its targets, and `backward` each target its sources.
  struct Ways {
    bool forward = false;
    bool backward = false;
    bool counts_backward = false;
  };
  TieRows(std::size_t nodes, std::span<const Link> links, std::span<const float> ages, Ways ways);

  std::span<const Tie> of(NodeId node) const {
    return {ties_.data() + offsets_[node], ties_.data() + offsets_[node + std::size_t{1}]};
  }
  float degree(NodeId node) const { return static_cast<float>(of(node).size()); }

  // The longest start of each of the nodes' rows that keeps their sum within `budget`, but at least one tie.
  template <class Nodes, class NodeOf>
  std::size_t fair_length(const Nodes& nodes, const NodeOf& node_of, std::size_t budget) const {
    for (std::size_t length = budget;; length = length * 3 / 4) {
      std::size_t sum = 0;
      for (const auto& each : nodes) sum += std::min(of(node_of(each)).size(), length);
      if (sum <= budget || length <= 1) return std::max<std::size_t>(length, 1);
    }
  }

 private:
  Array<EdgeOffset> offsets_;
  Array<Tie> ties_;
};

// Within one node type a tie goes both ways, whichever way its links do.
class LinkGraph {
 public:
  // A link's age is the share of the links that are later. Without `ages`, none is recent.
  LinkGraph(const Links& links, std::span<const Link> pairs, std::span<const float> ages);

  bool is_within_type() const { return is_within_type_; }
  std::size_t source_count() const { return source_count_; }
  std::size_t target_count() const { return sources_of_target_.size(); }
  const TieRows& by_source() const { return by_source_; }
  const TieRows& by_target() const { return is_within_type_ ? by_source_ : by_target_; }
  // For each target, how many sources link to it.
  std::span<const float> sources_of_target() const { return sources_of_target_; }

 private:
  bool is_within_type_;
  std::size_t source_count_;
  TieRows by_source_;
  TieRows by_target_;
  std::vector<float> sources_of_target_;
};

// For a LinkGraph of the training links, and for what is kept of each node beside it.
inline std::size_t counting_bytes(const Links& links) {
  constexpr std::size_t kNodeBytes = 64;
  return links.train.size() * (2 * sizeof(Tie) + sizeof(Link)) +
         (links.sources.count + links.targets.count) * kNodeBytes;
}

// Sums for the few nodes that a walk reaches. Clearing takes time only for those.
template <class Sums>
class Reached {
 public:
  explicit Reached(std::size_t nodes) : places_(nodes) {}

  Sums& operator[](NodeId node) {
    std::uint32_t& place = places_[node];
    if (place == 0) {
      nodes_.push_back(node);
      sums_.emplace_back();
      place = static_cast<std::uint32_t>(nodes_.size());
    }
    return sums_[place - 1];
  }
  const Sums* find(NodeId node) const { return places_[node] == 0 ? nullptr : &sums_[places_[node] - 1]; }
  std::span<const NodeId> nodes() const { return nodes_; }
  std::span<const Sums> sums() const { return sums_; }
  std::span<Sums> sums() { return sums_; }

  void clear() {
    for (const NodeId node : nodes_) places_[node] = 0;
    nodes_.clear();
    sums_.clear();
  }

 private:
  Array<std::uint32_t> places_;  // Counting from 1.
  std::vector<NodeId> nodes_;
  std::vector<Sums> sums_;
};

}  // namespace gnntrain
