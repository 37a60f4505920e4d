// The examples of link prediction: the distinct pairs of nodes that one relation joins, or with repeats each
// time that it does. A self loop is none.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "dataset/split.h"
#include "graph/graph.h"
#include "io/mapped_pages.h"

namespace gnntrain {

struct Link {
  NodeId source = 0;
  NodeId target = 0;
};

struct LinkList {
  Array<Link> pairs;
  Array<Time> times;  // Of each pair's earliest edge, or of each repeat. Empty if they have none.
  // A benchmark ranks each link against as many targets of its own, or all against one list of pairs.
  Array<NodeId> negatives;
  Array<Link> common_negatives;

  std::size_t size() const { return pairs.size(); }
  std::size_t bytes() const { return held_bytes(pairs, times, negatives); }
  // The links that have these numbers.
  LinkList select(std::span<const std::size_t> numbers) const;
};

// For each source, the targets that some links give it: ascending, and each once.
class LinkedTargets {
 public:
  LinkedTargets() = default;
  LinkedTargets(SharedArray<EdgeOffset> offsets, SharedArray<NodeId> targets)
      : offsets_(std::move(offsets)), targets_(std::move(targets)) {}

  std::span<const NodeId> of(NodeId source) const {
    return {targets_.data() + offsets_[source], targets_.data() + offsets_[source + std::size_t{1}]};
  }
  bool has(Link link) const { return std::ranges::binary_search(of(link.source), link.target); }
  std::size_t bytes() const { return held_bytes(offsets_, targets_); }

 private:
  SharedArray<EdgeOffset> offsets_;
  SharedArray<NodeId> targets_;
};

// A relation whose edges give the links away: the target relation, its reverse, or a copy of either.
struct SupervisionEdges {
  std::size_t relation = 0;
  bool forward = false;   // In an edge from a link's source to its target,
  bool backward = false;  // or the other way.
};

// The nodes of one type by the hashes of their ids, which no file's order changes.
struct NodesById {
  NodesById() = default;
  explicit NodesById(SharedArray<std::uint64_t> id_hashes);

  SharedArray<std::uint64_t> hashes;
  SharedArray<NodeId> order;  // By ascending hash.

  std::size_t bytes() const { return held_bytes(hashes, order); }
};

// Some of the targets.
class TargetSet {
 public:
  TargetSet() = default;
  explicit TargetSet(std::vector<bool> members)
      : members_(std::move(members)), size_(static_cast<std::size_t>(std::ranges::count(members_, true))) {}

  std::size_t size() const { return size_; }
  bool has(NodeId target) const { return size_ > 0 && members_[target]; }
  void remove(NodeId target) {
    if (!has(target)) return;
    members_[target] = false;
    --size_;
  }

 private:
  std::vector<bool> members_;
  std::size_t size_ = 0;
};

enum class LinkSplit { random, time, per_source, own };

struct Links {
  std::size_t relation = 0;
  NodeType sources;
  NodeType targets;
  std::size_t source_type = 0;
  std::size_t target_type = 0;
  bool undirected = false;  // A pair is then listed once, and either end may be its source.
  bool repeats = false;
  LinkSplit split = LinkSplit::random;
  bool in_time_order = false;  // No training link is later than one that is held out.
  std::string stored_metric;   // A benchmark's.
  std::vector<SupervisionEdges> supervision;
  // Where each source's latest links are held out, these three are by source, and each source's in order of
  // time.
  LinkList train;
  LinkList val;
  LinkList test;
  LinkedTargets trained;
  LinkedTargets known;           // On any side.
  std::size_t stored_edges = 0;  // Of the graph, before any were held out.
  NodesById sources_by_id;
  NodesById targets_by_id;
  std::optional<Graph> graph_of_test;  // If the test sees validation's links too.
  // Both are empty unless the links look ahead. Only links tell of the first, and of the second only those
  // that are held out. No forecast could name one of those, and each is sure to get a link.
  TargetSet unlisted_targets;
  TargetSet new_targets;

  const LinkList& on(Split side) const {
    return side == Split::train ? train : side == Split::val ? val : test;
  }
  LinkList& on(Split side) { return side == Split::train ? train : side == Split::val ? val : test; }
  bool is_benchmark() const { return !stored_metric.empty(); }
  bool is_within_type() const { return source_type == target_type; }
  bool is_loop(Link link) const { return is_within_type() && link.source == link.target; }
  bool are_on_disk() const { return train.size() > 0 && held_bytes(train.pairs) == 0; }
  // Whether a link sees only the edges before its time.
  bool has_times() const { return !train.times.empty() && split != LinkSplit::per_source && !is_benchmark(); }
  // Whether some training links come after held-out ones, which then each need a graph of their own.
  bool interleaves_times() const { return has_times() && !in_time_order; }
  // Whether the held-out links are the future of the training links.
  bool looks_ahead() const { return has_times() && in_time_order; }

  // The same relation with these links alone.
  Links with_training(LinkList list) const;
  // The links that those of a held-out side are scored from.
  std::vector<Link> seen_by(Split side) const;
  // From 0 to 1, by the two ids alone, whichever comes first within a node type.
  float draw_for(Link link, RandomKey stream) const;
  LinkedTargets index(std::span<const LinkList* const> lists) const;
};

}  // namespace gnntrain
