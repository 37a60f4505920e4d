#include "task/links/counter.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "task/links/link_graph.h"

namespace gnntrain {
namespace {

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
};

class RecencyCounter final : public Counter {
 public:
  RecencyCounter(const Links& links, std::span<const float> ages) {
    constexpr double kHalfLife = 0.05;
    std::vector<double> sums(links.targets.count);
    for (std::size_t at = 0; at < ages.size(); ++at) {
      const double weight = std::exp2(-ages[at] / kHalfLife);
      sums[links.train.pairs[at].target] += weight;
      if (links.undirected) sums[links.train.pairs[at].source] += weight;
    }
    for (const double sum : sums) own_scores_.push_back(static_cast<float>(sum));
  }
};

class NeighborWalk final : public Walk {
 public:
  NeighborWalk(const LinkGraph& graph, bool repeats, std::atomic<bool>& is_cut)
      : Walk(graph.target_count()),
        graph_(graph),
        repeats_(repeats),
        budget_(graph.budget(std::size_t{1} << 18, 16)),
        is_cut_(is_cut),
        alike_(graph.source_count()) {}

 private:
  float count(NodeId source, Reached<float>& paths) override {
    const std::span<const Tie> own = graph_.by_source().of(source);
    alike_.clear();
    const bool is_whole =
        graph_.second_step(own, budget_, [&](const Tie& middle, std::span<const Tie> ties, float scale) {
          const float weight =
              graph_.is_within_type() ? scale : 1 / std::sqrt(graph_.by_target().degree(middle.node));
          for (const Tie& tie : ties) (graph_.is_within_type() ? paths : alike_)[tie.node] += weight;
        });
    if (!follow_alike(paths) || !is_whole) is_cut_ = true;
    float most = 0;
    for (std::size_t at = 0; at < paths.nodes().size(); ++at) {
      if (!graph_.is_within_type())
        paths.sums()[at] /= std::sqrt(graph_.sources_of_target()[paths.nodes()[at]]);
      most = std::max(most, paths.sums()[at]);
    }
    for (const Tie& tie : repeats_ ? own : std::span<const Tie>()) paths[tie.node] += tie.links * (most + 1);
    return 0;
  }

  // The most alike first, so that those which the budget leaves out matter least. Returns whether none is.
  bool follow_alike(Reached<float>& paths) {
    order_.resize(alike_.nodes().size());
    std::iota(order_.begin(), order_.end(), 0);
    std::size_t ties = 0;
    for (const NodeId other : alike_.nodes()) ties += graph_.by_source().of(other).size();
    if (ties > budget_)
      std::ranges::sort(order_, {}, [&](std::uint32_t at) { return std::pair(-alike_.sums()[at], at); });
    std::size_t left = budget_;
    for (const std::uint32_t at : order_) {
      const std::span<const Tie> row = graph_.by_source().of(alike_.nodes()[at]);
      for (const Tie& tie : row.first(std::min(left, row.size()))) paths[tie.node] += alike_.sums()[at];
      if ((left -= std::min(left, row.size())) == 0) break;
    }
    return ties <= budget_;
  }

  const LinkGraph& graph_;
  bool repeats_;
  std::size_t budget_;
  std::atomic<bool>& is_cut_;
  Reached<float> alike_;
  std::vector<std::uint32_t> order_;
};

class NeighborCounter final : public Counter {
 public:
  NeighborCounter(const Links& links, std::span<const Link> seen, std::atomic<bool>& is_cut)
      : graph_(links, seen, {}), repeats_(links.repeats), is_cut_(is_cut) {
    // Below the least that a path adds.
    const float least = graph_.is_within_type() ? 0.5F : 1e-7F;
    const float most = std::max(std::ranges::max(graph_.sources_of_target()), 1.0F);
    for (const float sources : graph_.sources_of_target()) own_scores_.push_back(least * sources / most);
  }

 private:
  std::unique_ptr<Walk> new_walk() const override {
    return std::make_unique<NeighborWalk>(graph_, repeats_, is_cut_);
  }

  LinkGraph graph_;
  bool repeats_;
  std::atomic<bool>& is_cut_;
};

}  // namespace

void Counter::walk_or_recall(NodeId source, Walk& walk) {
  if (kept_.empty()) return walk.from(source);
  if (const KeptWalk* kept = kept_[source].get()) {
    walk.bonuses_.clear();
    for (std::size_t at = 0; at < kept->reached.size(); ++at)
      walk.bonuses_[kept->reached[at]] = kept->bonuses[at];
    walk.offset_ = kept->offset;
    return;
  }
  walk.from(source);
  if ((kept_bytes_ += sizeof(KeptWalk) + walk.reached().size_bytes() + walk.bonuses().size_bytes()) >
      kMostKeptBytes)
    return;
  kept_[source] = std::make_unique<KeptWalk>(KeptWalk{{walk.reached().begin(), walk.reached().end()},
                                                      {walk.bonuses().begin(), walk.bonuses().end()},
                                                      walk.offset()});
}

void Counter::walk_from(std::span<const NodeId> sources, FunctionRef<void(std::size_t, const Walk&)> visit) {
  while (walks_.size() < thread_budget()) walks_.push_back(new_walk());
  std::atomic<std::size_t> next = 0;
  parallel_for(walks_.size(), [&](std::size_t thread) {
    for (std::size_t index = next++; index < sources.size(); index = next++) {
      walk_or_recall(sources[index], *walks_[thread]);
      visit(index, *walks_[thread]);
    }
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
  walk_from(sources, [&](std::size_t index, const Walk& walk) {
    for (std::size_t at = starts[index]; at < starts[index + 1]; ++at) {
      for (std::size_t pair = order[at] * examples.width; pair < (order[at] + 1) * examples.width; ++pair)
        scores[pair] =
            own_scores_[examples.targets[pair]] + walk.bonus(examples.targets[pair]) + walk.offset();
    }
  });
  return scores;
}

std::unique_ptr<Counter> make_popularity_counter(const Links& links) {
  return std::make_unique<PopularityCounter>(links);
}

std::unique_ptr<Counter> make_recency_counter(const Links& links, std::span<const float> ages) {
  return std::make_unique<RecencyCounter>(links, ages);
}

std::unique_ptr<Counter> make_neighbor_counter(const Links& links, std::span<const Link> seen,
                                               std::atomic<bool>& is_cut) {
  return std::make_unique<NeighborCounter>(links, seen, is_cut);
}

}  // namespace gnntrain
