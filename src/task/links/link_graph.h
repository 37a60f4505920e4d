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
  bool is_linked_back = false;  // Some link leads to the row's node.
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
  // The most ties that one step of a walk may read. Where the sources are few each may read more, up to
  // `share` times 2^30 for all of them.
  std::size_t budget(std::size_t least, std::size_t share) const {
    return std::clamp((share << 30) / std::max<std::size_t>(source_count_, 1), least, 64 * least);
  }

  // Calls `visit(middle, ties, scale)` with the rows of a source's `own` ties, and returns whether they were
  // all whole. Past the budget, each long row is cut to the same start, so that the sources in it can be told
  // apart. Within a type the sums themselves count, so fewer rows are read, further, and are scaled up.
  template <class Visit>
  bool second_step(std::span<const Tie> own, std::size_t budget, const Visit& visit) const {
    const std::size_t fair = by_target().fair_length(
        own, [](const Tie& tie) { return tie.node; }, budget);
    const std::size_t most = is_within_type_ ? std::max(fair, budget / 16) : fair;
    bool is_whole = true;
    std::size_t credit = 0;
    for (const Tie& middle : own) {
      const std::span<const Tie> row = by_target().of(middle.node);
      const std::size_t length = std::min(row.size(), most);
      const std::size_t earned = std::min(length, fair);
      is_whole &= row.size() <= fair;
      if ((credit += earned) < length) continue;
      credit -= length;
      visit(middle, row.first(length), static_cast<float>(length) / static_cast<float>(earned));
    }
    return is_whole;
  }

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

}  // namespace gnntrain
