// Fits the weights of the counts: a softmax over all targets, for each of some sources, by Newton's method.
// Its sum over the targets is estimated from a sample in which the likely ones are the more frequent.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/permutation.h"
#include "base/random.h"
#include "linalg/eigen_pairs.h"
#include "task/links/overlap.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostSourcesInFold = 1024;
constexpr std::size_t kMostWanted = 16;
constexpr std::size_t kDrawnTargets = 96;

// A ranking is judged by its top. So a target weighs in the loss by its chance under the usual weights, and
// fully from one in kTopTargets on. Otherwise the many unlikely targets would decide the fit.
constexpr double kTopTargets = 100;
constexpr double kLeastWeight = 0.02;

// Where the links are few, the fit stays near these.
OverlapFeatures usual_weights() {
  OverlapFeatures weights = {};
  weights[kByCosine] = weights[kCommonByRoot] = weights[kOwnLinks] = 1;
  weights[kPathSums + kByCosine] = weights[4 * kPathSums] = 0.4F;
  return weights;
}

// For each training link, a number from 0 to 1: the higher, the sooner a split like this one holds it out.
std::vector<float> lateness_of(const Links& links, std::uint64_t seed) {
  if (links.split == LinkSplit::per_source) return places_in_sources(links.train.pairs);
  std::vector<float> lateness = ages_of(links.train.times);
  for (float& age : lateness) age = 1 - age;
  const RandomKey stream = random_stream(seed, Purpose::overlap);
  for (std::size_t at = lateness.size(); at < links.train.size(); ++at)
    lateness.push_back(links.draw_for(links.train.pairs[at], stream));
  return lateness;
}

// The lateness at which each fold is cut. A model that holds nothing out is used at once, so it must know how
// much the very latest links say, such as those of targets that are new.
std::vector<float> cuts_of_folds(const Links& links) {
  if (links.in_time_order && links.val.size() + links.test.size() == 0)
    return {1 - kFoldShare / 4, 1 - kFoldShare / 2, 1 - kFoldShare};
  return {1 - kFoldShare, 1 - 2 * kFoldShare};
}

// One source's targets. Those that it goes on to link to come first.
struct Choice {
  std::vector<double> wanted;  // What each of those weighs in the loss.
  std::vector<OverlapFeatures> features;
  std::vector<float> log_counts;  // Of the targets that each stands for.
};

// Running sums of exp(score), to draw from.
class Odds {
 public:
  template <class ScoreOf>
  Odds(std::size_t count, const ScoreOf& score_of) : sums_(count) {
    for (std::size_t at = 0; at < count; ++at) sums_[at] = total_ += std::exp(double{score_of(at)});
  }

  double chance(float score) const { return std::exp(double{score}) / total_; }
  std::size_t draw(std::uint32_t word) const {
    const auto found = std::ranges::upper_bound(sums_, total_ * word * 0x1p-32);
    return std::min(static_cast<std::size_t>(found - sums_.begin()), sums_.size() - 1);
  }

 private:
  std::vector<double> sums_;
  double total_ = 0;
};

// The training links up to some lateness, and the next ones to predict from those.
class Fold {
 public:
  Fold(const Links& links, std::span<const float> lateness, float start, std::size_t number,
       std::uint64_t seed)
      : links_(links),
        stream_(random_stream(seed, Purpose::overlap, 1 + number)),
        new_targets_(links.unlisted_targets) {
    LinkList next;
    for (std::size_t at = 0; at < lateness.size(); ++at) {
      // In a split by time the test lies two periods ahead, where what was recent has gone stale.
      if (number > 0 && lateness[at] > start + kFoldShare && !links.in_time_order) continue;
      (lateness[at] > start ? next : seen_).pairs.push_back(links.train.pairs[at]);
      if (lateness[at] <= start && !links.train.times.empty()) seen_.times.push_back(links.train.times[at]);
    }
    for (const Link link : seen_.pairs) {
      new_targets_.remove(link.target);
      if (links.is_within_type()) new_targets_.remove(link.source);
    }
    wanted_ = links.index(std::array<const LinkList*, 1>{&next});
  }

  void add_choices(std::vector<Choice>& choices) const {
    const Permutation order(low_word(links_.sources.count), stream_);
    std::vector<NodeId> sources;
    for (NodeId at = 0; at < links_.sources.count && sources.size() < kMostSourcesInFold; ++at) {
      if (!wanted_of(order[at]).empty()) sources.push_back(order[at]);
    }
    OverlapCounter counter(links_, seen_.pairs, counted_ages(links_, seen_.pairs, seen_.times),
                           usual_weights());
    const Odds popular(links_.targets.count,
                       [&](std::size_t target) { return 2 * counter.own_scores()[target]; });
    const std::size_t first = choices.size();
    choices.resize(first + sources.size());
    counter.walk_from(sources, [&](std::size_t index, const Walk& walk) {
      choices[first + index] =
          choose(sources[index], counter, static_cast<const OverlapWalk&>(walk), popular);
    });
  }

 private:
  std::vector<NodeId> wanted_of(NodeId source) const {
    std::vector<NodeId> wanted;
    std::ranges::copy_if(wanted_.of(source), std::back_inserter(wanted),
                         [&](NodeId target) { return !new_targets_.has(target); });
    return wanted;
  }

  // The draws take turns: among the targets that were reached, by popularity, and among all.
  Choice choose(NodeId source, const OverlapCounter& counter, const OverlapWalk& walk,
                const Odds& popular) const {
    const std::span<const NodeId> reached = walk.reached();
    const auto is_candidate = [&](NodeId target) {
      return !links_.is_loop({source, target}) && !new_targets_.has(target) &&
             (links_.repeats || !walk.is_linked_to(target));
    };
    const auto score_of = [&](NodeId target) { return counter.own_scores()[target] + walk.bonus(target); };
    const Odds near(reached.size(),
                    [&](std::size_t at) { return is_candidate(reached[at]) ? score_of(reached[at]) : -30; });
    const std::vector<NodeId> wanted = wanted_of(source);
    const auto weight_of = [&](NodeId target) {
      const double chance = reached.empty()        ? popular.chance(2 * counter.own_scores()[target])
                            : walk.reaches(target) ? near.chance(score_of(target))
                                                   : 0;
      return std::clamp(chance * kTopTargets, kLeastWeight, 1.0);
    };
    Choice choice;
    const auto add = [&](NodeId target, double count) {
      choice.features.push_back(walk.features(target));
      choice.log_counts.push_back(static_cast<float>(std::log(count * weight_of(target))));
    };
    const std::size_t taken = std::min(wanted.size(), kMostWanted);
    for (std::size_t at = 0; at < taken; ++at) {
      const NodeId target = wanted[at * wanted.size() / taken];
      add(target, static_cast<double>(wanted.size()) / static_cast<double>(taken));
      choice.wanted.push_back(weight_of(target) / static_cast<double>(taken));
    }
    const auto all = static_cast<double>(links_.targets.count);
    for (std::uint32_t draw = 0; draw < kDrawnTargets; ++draw) {
      const std::uint32_t word = random_words(stream_, source, draw, 1)[0];
      if (draw % 4 < 2 && reached.empty()) continue;
      const NodeId target = draw % 4 < 2    ? reached[near.draw(word)]
                            : draw % 4 == 2 ? low_word(popular.draw(word))
                                            : below(word, low_word(links_.targets.count));
      if (!is_candidate(target) || wanted_.has({source, target})) continue;
      const double chance = (walk.reaches(target) ? near.chance(score_of(target)) / 2 : 0) +
                            (popular.chance(2 * counter.own_scores()[target]) + 1 / all) / 4;
      add(target, 1 / (kDrawnTargets * chance));
    }
    return choice;
  }

  const Links& links_;
  RandomKey stream_;
  TargetSet new_targets_;  // As for held-out links, they are neither wanted nor candidates.
  LinkList seen_;
  LinkedTargets wanted_;
};

// The loss, and its first two derivatives.
struct Slope {
  double loss = 0;
  std::vector<double> gradient = std::vector<double>(kOverlapFeatures);
  std::vector<float> curvature = std::vector<float>(kOverlapFeatures * kOverlapFeatures);

  void add(const Choice& choice, const OverlapFeatures& weights) {
    std::vector<double> chances;
    for (const OverlapFeatures& features : choice.features) {
      const float score = std::inner_product(features.begin(), features.end(), weights.begin(), 0.0F);
      if (chances.size() < choice.wanted.size()) loss -= score * choice.wanted[chances.size()];
      chances.push_back(score + choice.log_counts[chances.size()]);
    }
    const double largest = std::ranges::max(chances);
    double total = 0;
    for (double& chance : chances) total += chance = std::exp(chance - largest);
    const double weight = std::accumulate(choice.wanted.begin(), choice.wanted.end(), 0.0);
    loss += weight * (largest + std::log(total));
    OverlapFeatures mean = {};
    for (std::size_t row = 0; row < chances.size(); ++row) {
      const auto chance = static_cast<float>(chances[row] /= total);
      const double excess = weight * chance - (row < choice.wanted.size() ? choice.wanted[row] : 0);
      for (std::size_t at = 0; at < kOverlapFeatures; ++at) {
        mean[at] += chance * choice.features[row][at];
        gradient[at] += excess * choice.features[row][at];
      }
    }
    for (std::size_t row = 0; row < chances.size(); ++row) {
      OverlapFeatures apart;
      std::ranges::transform(choice.features[row], mean, apart.begin(), std::minus());
      for (std::size_t one = 0; one < kOverlapFeatures; ++one) {
        const float factor = static_cast<float>(weight * chances[row]) * apart[one];
        if (std::abs(factor) < 1e-9F) continue;
        for (std::size_t other = 0; other < kOverlapFeatures; ++other)
          curvature[one * kOverlapFeatures + other] += factor * apart[other];
      }
    }
  }
};

// With a penalty of half the squared distance from the usual weights.
Slope slope_at(const OverlapFeatures& weights, std::span<const Choice> choices) {
  constexpr std::size_t kChoicesInTask = 32;
  std::vector<Slope> parts(divide_up(choices.size(), kChoicesInTask));
  parallel_ranges(choices.size(), kChoicesInTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) parts[begin / kChoicesInTask].add(choices[at], weights);
  });
  Slope slope;
  const OverlapFeatures usual = usual_weights();
  for (std::size_t at = 0; at < kOverlapFeatures; ++at) {
    slope.gradient[at] = weights[at] - usual[at];
    slope.loss += slope.gradient[at] * slope.gradient[at] / 2;
  }
  for (const Slope& part : parts) {
    slope.loss += part.loss;
    std::ranges::transform(slope.gradient, part.gradient, slope.gradient.begin(), std::plus());
    std::ranges::transform(slope.curvature, part.curvature, slope.curvature.begin(), std::plus());
  }
  return slope;
}

// `damping` is added to the curvature, and shortens the step.
OverlapFeatures newton_step(OverlapFeatures weights, const Slope& slope, double damping) {
  const EigenPairs axes = eigen_pairs(slope.curvature, kOverlapFeatures);
  for (std::size_t axis = 0; axis < kOverlapFeatures; ++axis) {
    double along = 0;
    for (std::size_t at = 0; at < kOverlapFeatures; ++at) along += axes.vector(axis, at) * slope.gradient[at];
    along /= std::max(axes.values[axis], 0.0) + 1 + damping;
    for (std::size_t at = 0; at < kOverlapFeatures; ++at)
      weights[at] -= static_cast<float>(along * axes.vector(axis, at));
  }
  return weights;
}

}  // namespace

OverlapFeatures fit_overlap(const Links& links, std::uint64_t seed) {
  constexpr std::size_t kMostSteps = 25;
  constexpr double kLeastGain = 0.05;
  const std::vector<float> lateness = lateness_of(links, seed);
  std::vector<Choice> choices;
  const std::vector<float> cuts = cuts_of_folds(links);
  for (std::size_t fold = 0; fold < cuts.size(); ++fold)
    Fold(links, lateness, cuts[fold], fold, seed).add_choices(choices);

  OverlapFeatures weights = usual_weights();
  Slope slope = slope_at(weights, choices);
  double damping = 10;
  for (std::size_t step = 0; step < kMostSteps; ++step) {
    const OverlapFeatures tried = newton_step(weights, slope, damping);
    Slope there = slope_at(tried, choices);
    const double gain = slope.loss - there.loss;
    damping = gain >= 0 ? damping / 10 : 10 * damping + 1;
    if (!(gain >= 0)) continue;
    weights = tried;
    slope = std::move(there);
    if (gain < kLeastGain) break;
  }
  return weights;
}

}  // namespace gnntrain
