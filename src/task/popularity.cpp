#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "task/link_ranker.h"

namespace gnntrain {
namespace {

class PopularityRanker final : public LinkRanker {
 public:
  explicit PopularityRanker(const Links& links) {
    std::vector<std::uint32_t> counts(links.targets.count);
    for (const Link& link : links.train.pairs) {
      ++counts[link.target];
      if (links.undirected) ++counts[link.source];
    }
    for (NodeId target = 0; target < counts.size(); ++target)
      by_node_.push_back({target, static_cast<float>(counts[target])});
    by_score_ = by_node_;
    std::ranges::stable_sort(by_score_, std::greater(), &Recommendation::score);
  }

  std::span<const float> score(const LinkExamples& examples) override {
    scores_.clear();
    for (const NodeId target : examples.targets) scores_.push_back(by_node_[target].score);
    return scores_;
  }

  void recommend(std::span<const NodeId> sources, std::size_t count, IsCandidate is_candidate,
                 Consume consume) override {
    std::vector<Recommendation> best;
    for (const NodeId source : sources) {
      best.clear();
      for (auto each = by_score_.begin(); each != by_score_.end() && best.size() < count; ++each) {
        if (is_candidate({source, each->target})) best.push_back(*each);
      }
      consume(source, best);
    }
  }

 private:
  std::vector<Recommendation> by_node_;
  std::vector<Recommendation> by_score_;
  std::vector<float> scores_;
};

}  // namespace

std::unique_ptr<LinkRanker> make_popularity_ranker(const Links& links) {
  return std::make_unique<PopularityRanker>(links);
}

}  // namespace gnntrain
