// Scores that come from counting links, and the two baselines that are nothing else.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "task/links/link_examples.h"

namespace gnntrain {

// One thread's walks from a source to the targets near it.
class Walk {
 public:
  virtual ~Walk() = default;

  // The targets that it reaches. They last until the next call, and the next two are about them.
  virtual std::span<const NodeId> from(NodeId source) = 0;
  virtual bool reaches(NodeId target) const = 0;
  // 0 for a target that was not reached.
  virtual float bonus(NodeId target) const = 0;
};

// A pair's score is its target's own, plus a bonus if a walk from its source reaches the target.
class Counter {
 public:
  virtual ~Counter() = default;

  std::span<const float> own_scores() const { return own_scores_; }

  // Calls `visit(index, walk, reached)` for each of the sources, from several threads.
  void walk_from(std::span<const NodeId> sources,
                 FunctionRef<void(std::size_t, const Walk&, std::span<const NodeId>)> visit);
  // One for each of `examples.targets`. Each source takes one walk, however many of them it has.
  std::vector<float> score(const LinkExamples& examples);

 protected:
  std::vector<float> own_scores_;

 private:
  virtual std::unique_ptr<Walk> new_walk() const = 0;

  std::vector<std::unique_ptr<Walk>> walks_;
};

// A target scores the number of sources that link to it in training, whatever the source.
std::unique_ptr<Counter> make_popularity_counter(const Links& links);

// Within one node type, the number of common neighbours. Between two, item-based nearest neighbours: the sum
// of the target's cosines with the source's own targets. Popularity breaks ties. With repeats, the source's
// own targets come first, and of those the most frequent.
std::unique_ptr<Counter> make_neighbor_counter(const Links& links, std::span<const Link> seen);

}  // namespace gnntrain
