#pragma once

#include <memory>
#include <span>

#include "base/function_ref.h"
#include "task/link_examples.h"

namespace gnntrain {

struct Recommendation {
  NodeId target = 0;
  float score = 0;
};

// Anything that gives each pair of nodes one score.
class LinkRanker {
 public:
  using IsCandidate = FunctionRef<bool(Link)>;
  using Consume = FunctionRef<void(NodeId source, std::span<const Recommendation>)>;

  virtual ~LinkRanker() = default;

  // One for each of `examples.targets`. They last until the next call.
  virtual std::span<const float> score(const LinkExamples& examples) = 0;
  // For each source in order, its `count` best candidates, or all if it has fewer. The best comes first, and
  // of equal ones the lowest node. `is_candidate` is called from several threads.
  virtual void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                         Consume consume) = 0;
};

// The baseline: a target scores its number of training links, whatever the source.
std::unique_ptr<LinkRanker> make_popularity_ranker(const Links& links);

}  // namespace gnntrain
