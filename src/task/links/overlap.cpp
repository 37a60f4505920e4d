#include "task/links/overlap.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/parallel.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostOwnTies = 2048;
constexpr std::size_t kLeastBudget = 16'384;
// In a directed graph, what a step counts that goes the other way than from sources to their targets.
constexpr float kWrongWay = 0.25F;
constexpr std::size_t kMostAlike = 256;
constexpr std::size_t kMostTiesFromAlike = 65'536;

// log2(1 + x), in straight lines between the powers of two. A float's bits are just that.
float soft_log(float x) {
  return static_cast<float>(std::bit_cast<std::int32_t>(1 + x) - std::bit_cast<std::int32_t>(1.0F)) *
         0x1p-23F;
}

float size_of_degree(float degree) { return soft_log(degree) / 4; }

}  // namespace

OverlapCounter::OverlapCounter(const Links& links, std::span<const Link> seen, std::span<const float> ages,
                               const OverlapFeatures& weights)
    : graph_(links, seen, ages),
      weights_(weights),
      repeats_(links.repeats),
      weighs_sources_(links.is_benchmark()),
      popularity_(graph_.target_count()) {
  // A target's links, and then the recent ones by three measures of recent.
  constexpr std::array kRecentAges = {0.01F, 0.05F, 0.25F};
  std::vector<std::array<double, 1 + kRecentAges.size()>> sums(graph_.target_count());
  for (std::size_t at = 0; at < seen.size(); ++at) {
    const auto add = [&](std::size_t place, float weight) {
      sums[seen[at].target][place] += weight;
      if (links.undirected) sums[seen[at].source][place] += weight;
    };
    if (links.repeats) add(0, 1);
    for (std::size_t scale = 0; scale < kRecentAges.size() && !ages.empty(); ++scale)
      add(1 + scale, std::exp(-ages[at] / kRecentAges[scale]));
  }
  for (std::size_t target = 0; target < sums.size(); ++target) {
    const float sources = graph_.sources_of_target()[target];
    auto& features = popularity_[target] = {soft_log(sources), sources == 0 ? 1.0F : 0.0F};
    for (std::size_t place = 0; place < sums[target].size(); ++place)
      features[2 + place] = soft_log(10 * static_cast<float>(sums[target][place]));
    own_scores_.push_back(
        std::inner_product(features.begin(), features.end(), &weights[4 * kPathSums], 0.0F));
    all_own_odds_ += own_odds_.emplace_back(std::exp(double{own_scores_.back()}));
    target_sizes_.push_back(size_of_degree(sources));
  }
  for (NodeId source = 0; source < graph_.source_count(); ++source)
    source_scales_.push_back(1 / std::sqrt(std::max(graph_.by_source().degree(source), 1.0F)));
}

OverlapWalk::OverlapWalk(const OverlapCounter& counter)
    : Walk(counter.graph_.target_count()),
      counter_(counter),
      graph_(counter.graph_),
      common_(graph_.source_count()),
      targets_(graph_.target_count()) {}

void OverlapWalk::find_alike(NodeId source) {
  std::span<const Tie> own = graph_.by_source().of(source);
  own = own.first(std::min(own.size(), kMostOwnTies));
  common_.clear();
  graph_.second_step(own, graph_.budget(kLeastBudget, 2),
                     [&](const Tie& middle, std::span<const Tie> ties, float scale) {
                       const float share = 1 / graph_.by_target().degree(middle.node);
                       const float root = scale * std::sqrt(share);
                       std::array<Common, 2> weights;
                       weights[0] = weights[1] = {scale, (middle.links > 0 ? 1 : kWrongWay) * root,
                                                  scale * share, middle.recency * root};
                       weights[0][kCommonByRoot - kCommon] *= kWrongWay;
                       for (const Tie& tie : ties) {
                         const Common added = weights[tie.is_linked_back ? 1 : 0];
                         Common& sums = common_[tie.node];
                         for (std::size_t at = 0; at < sums.size(); ++at) sums[at] += added[at];
                       }
                     });
  // Those that pass the bar are gathered, and the bar is raised whenever there are twice too many.
  const auto keep_best = [&] {
    if (alike_.size() <= kMostAlike) return 0.0F;
    std::ranges::nth_element(alike_, alike_.begin() + kMostAlike - 1, std::greater(), [](const Alike& each) {
      return std::bit_cast<std::uint32_t>(each.cosine) * (std::uint64_t{1} << 32) + each.node;
    });
    alike_.resize(kMostAlike);
    return alike_.back().cosine;
  };
  alike_.clear();
  float bar = 0;
  for (std::size_t at = 0; at < common_.nodes().size(); ++at) {
    const NodeId other = common_.nodes()[at];
    const float cosine = common_.sums()[at][kCommonByRoot - kCommon] * counter_.source_scales_[other];
    if (cosine <= bar || other == source) continue;
    alike_.push_back({cosine, other});
    if (alike_.size() == 2 * kMostAlike) bar = keep_best();
  }
  keep_best();
}

// Each weight but the strength is a share among the alike, so that a sum says how many of them agree.
void OverlapWalk::follow_alike(NodeId source) {
  using Weights = std::array<float, kCommon>;
  const auto weights_of = [&](const Alike& each) -> Weights {
    const auto [common, by_root, by_degree, recent] = *common_.find(each.node);
    const float scale = counter_.source_scales_[each.node];
    const float cubed = each.cosine * each.cosine * each.cosine;
    return {each.cosine,
            cubed,
            by_degree * scale * scale,
            common * common * scale * scale,
            recent * scale,
            each.cosine,
            each.cosine,
            cubed};
  };
  Weights factors = {};
  for (const Alike& each : alike_)
    std::ranges::transform(factors, weights_of(each), factors.begin(), std::plus());
  for (std::size_t at = 0; at < factors.size(); ++at)
    factors[at] = (at < kLatelyByCosine ? 30.0F : 100.0F) / std::max(factors[at], 1e-30F);
  factors[kByStrength] = 3 * counter_.source_scales_[source];

  const std::size_t length = graph_.by_source().fair_length(
      alike_, [](const Alike& each) { return each.node; }, kMostTiesFromAlike);
  for (const Alike& each : alike_) {
    Weights always = {};
    Weights lately = {};
    const Weights weights = weights_of(each);
    for (std::size_t at = 0; at < weights.size(); ++at)
      (at < kLatelyByCosine ? always : lately)[at] = weights[at] * factors[at];
    const std::span<const Tie> row = graph_.by_source().of(each.node);
    for (const Tie tie : row.first(std::min(length, row.size()))) {
      PathSums& sums = targets_[tie.node];
      const float way = tie.links > 0 ? 1 : kWrongWay;
      for (std::size_t at = 0; at < always.size(); ++at)
        sums[at] += way * (always[at] + lately[at] * tie.recency);
    }
  }
}

// The offset makes a score the logarithm of the target's chance, times the number of targets.
float OverlapWalk::count(NodeId source, Reached<float>& bonuses) {
  targets_.clear();
  source_size_ = size_of_degree(graph_.by_source().degree(source));
  find_alike(source);
  follow_alike(source);
  constexpr Common kScales = {1, 3, 10, 10};
  for (std::size_t at = 0; at < common_.nodes().size() && graph_.is_within_type(); ++at)
    std::ranges::transform(common_.sums()[at], kScales, &targets_[common_.nodes()[at]][kCommon],
                           std::multiplies());
  for (const Tie& tie : graph_.by_source().of(source))
    std::ranges::copy(std::array{1.0F, tie.links, 3 * tie.recency}, &targets_[tie.node][kTied]);
  double of_others = counter_.all_own_odds_;
  double of_reached = 0;
  for (std::size_t at = 0; at < targets_.nodes().size(); ++at) {
    const NodeId target = targets_.nodes()[at];
    PathSums& sums = targets_.sums()[at];
    sums[kIsReached] = 1;
    const float bonus = bonuses[target] = bonus_of(target, sums);
    of_others -= counter_.own_odds_[target];
    const bool is_candidate =
        (counter_.repeats_ || sums[kOwnLinks] == 0) && !(graph_.is_within_type() && target == source);
    if (is_candidate) of_reached += counter_.own_odds_[target] * std::exp(std::min(bonus, 80.0F));
  }
  const double activity = counter_.weighs_sources_ ? 1 + graph_.by_source().degree(source) : 1;
  const double odds = std::max(of_others, 1e-9 * counter_.all_own_odds_) + of_reached;
  return static_cast<float>(std::log(activity * static_cast<double>(graph_.target_count()) / odds));
}

// The product of the weights and the features, four sums at a time.
float OverlapWalk::bonus_of(NodeId target, const PathSums& sums) const {
  using Four = float __attribute__((vector_size(16)));
  using FourBits = std::int32_t __attribute__((vector_size(16)));
  const auto four_at = [](const float* values) { return Four{values[0], values[1], values[2], values[3]}; };
  const auto logs = [](Four x) {
    return __builtin_convertvector(std::bit_cast<FourBits>(1 + x) - std::bit_cast<std::int32_t>(1.0F), Four) *
           0x1p-23F;
  };
  const float target_size = counter_.target_sizes_[target];
  Four terms = {};
  for (std::size_t at = 0; at < kPathSums; at += 4) {
    if (at == kCommon && !graph_.is_within_type()) continue;
    const float* weights = &counter_.weights_[at];
    const Four own = four_at(&sums[at]);
    const Four weight = four_at(weights) + four_at(weights + 2 * kPathSums) * source_size_ +
                        four_at(weights + 3 * kPathSums) * target_size;
    terms += weight * logs(own) + four_at(weights + kPathSums) * logs(10 * own);
  }
  return terms[0] + terms[1] + terms[2] + terms[3];
}

OverlapFeatures OverlapWalk::features(NodeId target) const {
  OverlapFeatures features = {};
  const PathSums* sums = targets_.find(target);
  for (std::size_t at = 0; at < kPathSums && sums != nullptr; ++at) {
    features[at] = soft_log((*sums)[at]);
    features[kPathSums + at] = soft_log(10 * (*sums)[at]);
    features[2 * kPathSums + at] = features[at] * source_size_;
    features[3 * kPathSums + at] = features[at] * counter_.target_sizes_[target];
  }
  std::ranges::copy(counter_.popularity_[target], &features[4 * kPathSums]);
  return features;
}

std::vector<float> ages_of(std::span<const Time> times) {
  std::vector<Time> sorted(times.begin(), times.end());
  tbb::parallel_sort(sorted);
  std::vector<float> ages(times.size());
  parallel_ranges(times.size(), 8192, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      ages[at] = static_cast<float>(sorted.end() - std::ranges::upper_bound(sorted, times[at])) /
                 static_cast<float>(times.size());
    }
  });
  return ages;
}

std::vector<float> counted_ages(const Links& links, std::span<const Link> seen, std::span<const Time> times) {
  if (links.split != LinkSplit::per_source) return ages_of(times);
  std::vector<float> ages = places_in_sources(seen);
  for (float& age : ages) age = age > 1 - kFoldShare ? 0 : 1;
  return ages;
}

std::vector<float> places_in_sources(std::span<const Link> pairs) {
  std::vector<float> places;
  for (std::size_t first = 0, end = 0; first < pairs.size(); first = end) {
    while (end < pairs.size() && pairs[end].source == pairs[first].source) ++end;
    for (std::size_t at = first; at < end; ++at)
      places.push_back(static_cast<float>(at + 1 - first) / static_cast<float>(end - first));
  }
  return places;
}

}  // namespace gnntrain
