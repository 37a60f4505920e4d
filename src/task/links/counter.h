// Scores that come from counting links, and the two baselines that are nothing else.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "task/links/link_examples.h"

namespace gnntrain {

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

// One thread's walks from a source to the targets near it. What they find lasts until the next.
class Walk {
 public:
  explicit Walk(std::size_t targets) : bonuses_(targets) {}
  virtual ~Walk() = default;

  void from(NodeId source) {
    bonuses_.clear();
    offset_ = count(source, bonuses_);
  }

  std::span<const NodeId> reached() const { return bonuses_.nodes(); }
  std::span<const float> bonuses() const { return bonuses_.sums(); }
  bool reaches(NodeId target) const { return bonuses_.find(target) != nullptr; }
  float bonus(NodeId target) const { return reaches(target) ? *bonuses_.find(target) : 0; }
  // What all of the source's scores are raised by, so that they compare with other sources'.
  float offset() const { return offset_; }

 private:
  friend class Counter;

  // Returns the offset.
  virtual float count(NodeId /*source*/, Reached<float>& /*bonuses*/) { return 0; }

  Reached<float> bonuses_;
  float offset_ = 0;
};

// A pair's score is its target's own, plus a bonus if a walk from its source reaches the target, plus the
// source's offset.
class Counter {
 public:
  static constexpr std::size_t kMostKeptBytes = std::size_t{128} << 20;

  virtual ~Counter() = default;

  std::span<const float> own_scores() const { return own_scores_; }

  // From now on, the first walks are kept for when they are asked for again.
  void keep_walks(std::size_t sources) { kept_.resize(sources); }
  // Calls `visit(index, walk)` for each of the sources, which are distinct, from several threads.
  void walk_from(std::span<const NodeId> sources, FunctionRef<void(std::size_t, const Walk&)> visit);
  // One for each of `examples.targets`. Each source takes one walk, however many of them it has.
  std::vector<float> score(const LinkExamples& examples);

 protected:
  std::vector<float> own_scores_;

 private:
  struct KeptWalk {
    std::vector<NodeId> reached;
    std::vector<float> bonuses;
    float offset = 0;
  };

  virtual std::unique_ptr<Walk> new_walk() const { return std::make_unique<Walk>(own_scores_.size()); }
  void walk_or_recall(NodeId source, Walk& walk);

  std::vector<std::unique_ptr<Walk>> walks_;
  std::vector<std::unique_ptr<KeptWalk>> kept_;
  std::atomic<std::size_t> kept_bytes_ = 0;
};

// A target scores the number of sources that link to it in training, whatever the source.
std::unique_ptr<Counter> make_popularity_counter(const Links& links);
// The same, but a link counts half as much for each twentieth of the training links that is later. `ages` has
// that share for each.
std::unique_ptr<Counter> make_recency_counter(const Links& links, std::span<const float> ages);

// Within one node type, the number of common neighbours. Between two, item-based nearest neighbours: the sum
// of the target's cosines with the source's own targets. Popularity breaks ties. With repeats, the source's
// own targets come first, and of those the most frequent.
// `is_cut` is set once a source has had more paths than can be counted, and must outlive the counter.
std::unique_ptr<Counter> make_neighbor_counter(const Links& links, std::span<const Link> seen,
                                               std::atomic<bool>& is_cut);

}  // namespace gnntrain
