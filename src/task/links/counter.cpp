#include "task/links/counter.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "task/links/link_graph.h"

namespace gnntrain {
namespace {

class NoWalk final : public Walk {
 public:
  std::span<const NodeId> from(NodeId /*source*/) override { return {}; }
  bool reaches(NodeId /*target*/) const override { return false; }
  float bonus(NodeId /*target*/) const override { return 0; }
};

class PopularityCounter final : public Counter {
 public:
  explicit PopularityCounter(const Links& links) {
    std::vector<std::uint32_t> counts(links.targets.count);
    for (NodeId source = 0; source < links.sources.count; ++source) {
      for (const NodeId target : links.trained.of(source))
        counts[target] += links.is_loop({source, target}) ? 0 : 1;
    }
    for (const std::uint32_t count : counts) own_scores_.push_back(static_cast<float>(count));
  }

 private:
  std::unique_ptr<Walk> new_walk() const override { return std::make_unique<NoWalk>(); }
};

// It is exact unless a step would read more than kMostTies.
class NeighborWalk final : public Walk {
 public:
  NeighborWalk(const LinkGraph& graph, bool repeats)
      : graph_(graph), repeats_(repeats), alike_(graph.source_count()), targets_(graph.target_count()) {}

  std::span<const NodeId> from(NodeId source) override {
    alike_.clear();
    targets_.clear();
    const std::span<const Tie> own = graph_.by_source().of(source);
    const std::size_t length = graph_.by_target().fair_length(
        own, [](const Tie& tie) { return tie.node; }, kMostTies / 4);
    for (const Tie& middle : own) {
      const std::span<const Tie> row = graph_.by_target().of(middle.node);
      const float weight = 1 / std::sqrt(static_cast<float>(row.size()));
      for (const Tie& tie : row.first(std::min(length, row.size()))) {
        if (graph_.is_within_type())
          ++targets_[tie.node].paths;
        else
          alike_[tie.node] += weight;
      }
    }
    follow_alike();
    most_paths_ = 1;
    for (const Sums& sums : targets_.sums()) most_paths_ = std::max(most_paths_, sums.paths);
    for (const Tie& tie : repeats_ ? own : std::span<const Tie>()) targets_[tie.node].own_links = tie.links;
    return targets_.nodes();
  }

  bool reaches(NodeId target) const override { return targets_.find(target) != nullptr; }

  float bonus(NodeId target) const override {
    const Sums* sums = targets_.find(target);
    if (sums == nullptr) return 0;
    const float scale = graph_.is_within_type() ? 1 : 1 / std::sqrt(graph_.sources_of_target()[target]);
    return sums->paths * scale + sums->own_links * (most_paths_ + 1);
  }

 private:
  static constexpr std::size_t kMostTies = std::size_t{1} << 19;

  struct Sums {
    float paths = 0;
    float own_links = 0;
  };

  // The most alike first, so that those which the budget leaves out matter least.
  void follow_alike() {
    order_.resize(alike_.nodes().size());
    std::iota(order_.begin(), order_.end(), 0);
    std::size_t ties = 0;
    for (const NodeId other : alike_.nodes()) ties += graph_.by_source().of(other).size();
    if (ties > kMostTies)
      std::ranges::sort(order_, {}, [&](std::uint32_t at) { return std::pair(-alike_.sums()[at], at); });
    std::size_t left = kMostTies;
    for (const std::uint32_t at : order_) {
      const std::span<const Tie> row = graph_.by_source().of(alike_.nodes()[at]);
      for (const Tie& tie : row.first(std::min(left, row.size())))
        targets_[tie.node].paths += alike_.sums()[at];
      if ((left -= std::min(left, row.size())) == 0) return;
    }
  }

  const LinkGraph& graph_;
  bool repeats_;
  Reached<float> alike_;
  Reached<Sums> targets_;
  std::vector<std::uint32_t> order_;
  float most_paths_ = 1;
};

class NeighborCounter final : public Counter {
 public:
  NeighborCounter(const Links& links, std::span<const Link> seen)
      : graph_(links, seen, {}), repeats_(links.repeats) {
    // Below the least that a path adds.
    const float least = graph_.is_within_type() ? 0.5F : 1e-7F;
    const float most = std::max(std::ranges::max(graph_.sources_of_target()), 1.0F);
    for (const float sources : graph_.sources_of_target()) own_scores_.push_back(least * sources / most);
  }

 private:
  std::unique_ptr<Walk> new_walk() const override { return std::make_unique<NeighborWalk>(graph_, repeats_); }

  LinkGraph graph_;
  bool repeats_;
};

}  // namespace

void Counter::walk_from(std::span<const NodeId> sources,
                        FunctionRef<void(std::size_t, const Walk&, std::span<const NodeId>)> visit) {
  while (walks_.size() < thread_budget()) walks_.push_back(new_walk());
  std::atomic<std::size_t> next = 0;
  parallel_for(walks_.size(), [&](std::size_t thread) {
    Walk& walk = *walks_[thread];
    for (std::size_t index = next++; index < sources.size(); index = next++)
      visit(index, walk, walk.from(sources[index]));
  });
}

std::vector<float> Counter::score(const LinkExamples& examples) {
  std::vector<std::size_t> order(examples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t link) { return examples.sources[link]; });
  std::vector<NodeId> sources;
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < order.size(); ++at) {
    if (!sources.empty() && sources.back() == examples.sources[order[at]]) continue;
    sources.push_back(examples.sources[order[at]]);
    starts.push_back(at);
  }
  starts.push_back(order.size());
  std::vector<float> scores(examples.targets.size());
  walk_from(sources, [&](std::size_t index, const Walk& walk, std::span<const NodeId>) {
    for (std::size_t at = starts[index]; at < starts[index + 1]; ++at) {
      for (std::size_t pair = order[at] * examples.width; pair < (order[at] + 1) * examples.width; ++pair)
        scores[pair] = own_scores_[examples.targets[pair]] + walk.bonus(examples.targets[pair]);
    }
  });
  return scores;
}

std::unique_ptr<Counter> make_popularity_counter(const Links& links) {
  return std::make_unique<PopularityCounter>(links);
}

std::unique_ptr<Counter> make_neighbor_counter(const Links& links, std::span<const Link> seen) {
  return std::make_unique<NeighborCounter>(links, seen);
}

}  // namespace gnntrain
