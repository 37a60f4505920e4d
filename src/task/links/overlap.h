// What `model.overlap` reads of a pair: the target's popularity, and the paths between the two nodes.
//
// A walk goes from the source to its neighbours, on to the nodes that share those, and from the most alike of
// them to their targets. Each step reads a bounded number of ties. The counted score is linear in the
// logarithms of the sums that it leaves at a target. Saved weights stand for these very features, so none of
// them may change.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "task/links/counter.h"
#include "task/links/link_graph.h"

namespace gnntrain {

// The places of a target's sums.
enum PathSum : std::size_t {
  // Paths of three links, weighted by how alike the node before the last is to the source.
  kByCosine,
  kByCosineCubed,
  kByRandomWalk,
  kByCommonSquared,
  kByRecentlyCommon,
  kByStrength,
  kLatelyByCosine,
  kLatelyByCosineCubed,
  // Paths of two, within one node type.
  kCommon,
  kCommonByRoot,
  kCommonByDegree,
  kRecentlyCommon,
  // The source's own tie to the target.
  kTied,
  kOwnLinks,
  kOwnRecency,
  kIsReached,
  kPathSums
};

// The part of the training links that stands for the held-out ones.
inline constexpr float kFoldShare = 1.0F / 9;

inline constexpr std::size_t kPopularityFeatures = 6;
// Each sum on two scales, and times the source's and the target's degree; then the target's popularity.
inline constexpr std::size_t kOverlapFeatures = 4 * kPathSums + kPopularityFeatures;
using OverlapFeatures = std::array<float, kOverlapFeatures>;
using PathSums = std::array<float, kPathSums>;

class OverlapCounter;

class OverlapWalk final : public Walk {
 public:
  explicit OverlapWalk(const OverlapCounter& counter);

  bool is_linked_to(NodeId target) const {
    return reaches(target) && (*targets_.find(target))[kOwnLinks] > 0;
  }
  // Their product with the weights is the target's own score plus its bonus.
  OverlapFeatures features(NodeId target) const;

 private:
  using Common = std::array<float, 4>;  // As the four sums from kCommon on.
  struct Alike {
    float cosine = 0;
    NodeId node = 0;
  };

  float count(NodeId source, Reached<float>& bonuses) override;
  float bonus_of(NodeId target, const PathSums& sums) const;
  void find_alike(NodeId source);
  void follow_alike(NodeId source);

  const OverlapCounter& counter_;
  const LinkGraph& graph_;
  Reached<Common> common_;
  std::vector<Alike> alike_;
  Reached<PathSums> targets_;
  float source_size_ = 0;
};

class OverlapCounter final : public Counter {
 public:
  // `ages` is as for a LinkGraph.
  OverlapCounter(const Links& links, std::span<const Link> seen, std::span<const float> ages,
                 const OverlapFeatures& weights);

  const LinkGraph& graph() const { return graph_; }

 private:
  friend class OverlapWalk;
  std::unique_ptr<Walk> new_walk() const override { return std::make_unique<OverlapWalk>(*this); }

  LinkGraph graph_;
  OverlapFeatures weights_;
  bool repeats_;
  bool weighs_sources_;  // By their degrees, for a benchmark that ranks pairs of all sources together.
  std::vector<double> own_odds_;  // The exponential of each target's own score.
  double all_own_odds_ = 0;
  std::vector<std::array<float, kPopularityFeatures>> popularity_;
  std::vector<float> target_sizes_;   // Scaled logarithms of their numbers of sources.
  std::vector<float> source_scales_;  // One over the root of each one's degree.
};

// For each link, the share of them that are later. Empty without times.
std::vector<float> ages_of(std::span<const Time> times);

// Those that counting goes by, for the `seen` links and their times. Where each source's latest links are
// held out, times only make splits: a source's latest ninth is new, and the rest is old.
std::vector<float> counted_ages(const Links& links, std::span<const Link> seen, std::span<const Time> times);

// For links that are listed by source, each one's place among its source's, from 0 to 1.
std::vector<float> places_in_sources(std::span<const Link> pairs);

// The weights under which the counts best predict some training links from the others, which are held out
// from them as validation is from training. No link is counted for its own score.
OverlapFeatures fit_overlap(const Links& links, std::uint64_t seed);

}  // namespace gnntrain
