#include "task/links/link_scores.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/permutation.h"

namespace gnntrain {
namespace {

// Collective.
LotQuotient of_all_ranks(const LotQuotient& own, const Ranks& ranks) {
  LotQuotient all;
  for (const LotQuotient& each : ranks.gather(own)) all += each;
  return all;
}

// As in training, where a missing negative adds nothing to a mean over `width` pairs.
double loss_of(LinkLoss loss, std::span<const float> scores, std::size_t width) {
  double sum = 0;
  if (loss == LinkLoss::bce) {
    for (const float score : scores.subspan(1)) sum += soft_plus(score);
    return (soft_plus(-scores[0]) + sum) / static_cast<double>(width);
  }
  const double largest = std::ranges::max(scores);
  for (const float score : scores) sum += std::exp(score - largest);
  return std::log(sum) + largest - scores[0];
}

double gain_at(std::size_t place) { return 1 / std::log2(static_cast<double>(place) + 2); }

// Of one source's `best` targets, which go one beyond the cutoff. Targets that tie share their places' gains.
std::array<double, 2> recall_and_ndcg(std::span<const Recommendation> best, std::span<const NodeId> wanted,
                                      std::size_t cutoff) {
  double hits = 0;
  double gain = 0;
  for (std::size_t first = 0, end = 0; first < best.size(); first = end) {
    double tied_hits = 0;
    for (; end < best.size() && best[end].score == best[first].score; ++end)
      tied_hits += std::ranges::binary_search(wanted, best[end].target) ? 1 : 0;
    if (end > cutoff) break;
    hits += tied_hits;
    for (std::size_t place = first; place < end && tied_hits > 0; ++place)
      gain += gain_at(place) * tied_hits / static_cast<double>(end - first);
  }
  double most_gain = 0;
  for (std::size_t place = 0; place < std::min(cutoff, wanted.size()); ++place) most_gain += gain_at(place);
  return {hits / static_cast<double>(wanted.size()), gain / most_gain};
}

LinkList by_scored_source(const Links& links, const LinkList& list, std::uint64_t seed) {
  std::vector<NodeId> sources;
  for (const Link link : list.pairs) sources.push_back(scored_link(links, link, seed).source);
  std::vector<std::size_t> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return sources[at]; });
  return list.select(order);
}

// The part of a ranker's scores that is of one variant.
std::span<const float> of_variant(std::span<const float> scores, std::size_t variant, std::size_t variants) {
  return scores.subspan(variant * (scores.size() / variants), scores.size() / variants);
}

constexpr std::size_t kHeldOutPairsAtOnce = std::size_t{1} << 18;

// For each variant. Collective.
std::vector<std::vector<float>> score_common_negatives(LinkRanker& ranker, std::span<const Link> pairs,
                                                       const Ranks& ranks) {
  std::vector<std::vector<float>> all(ranker.variants());
  for (auto rest = ranks.share(pairs.size()).of(pairs); !rest.empty();) {
    LinkExamples examples = {1};
    for (; !rest.empty() && examples.size() < kHeldOutPairsAtOnce / 16; rest = rest.subspan(1)) {
      examples.sources.push_back(rest[0].source);
      examples.targets.push_back(rest[0].target);
    }
    const std::span<const float> scores = ranker.score(examples);
    for (std::size_t variant = 0; variant < all.size(); ++variant)
      std::ranges::copy(of_variant(scores, variant, all.size()), std::back_inserter(all[variant]));
  }
  for (std::vector<float>& own : all) own = ranks.concatenate<float>(own);
  return all;
}

}  // namespace

void LinkTally::set_common_negatives(std::span<const float> scores) {
  common_.assign(scores.begin(), scores.end());
  if (std::ranges::all_of(common_, [](float score) { return std::isfinite(score); }))
    std::ranges::sort(common_);
  else
    loss_ = std::nan("");
}

void LinkTally::add_rank(const LinkExamples& examples, std::size_t link, double greater, double no_less) {
  const Lot lot = lot_of(examples.sources[link]);
  const double reciprocal = 1 / (1 + (greater + no_less) / 2);
  reciprocal_ranks_.add(lot, reciprocal);
  if (!examples.times.empty()) {
    timed_.times.push_back(examples.times[link]);
    timed_.values.push_back(static_cast<float>(reciprocal));
  }
  for (std::size_t at = 0; at < hits_.size(); ++at)
    hits_[at].add(lot, no_less < static_cast<double>(settings_->cutoffs[at]) ? 1 : 0);
}

void LinkTally::add(const LinkExamples& examples, std::span<const float> scores) {
  const std::size_t trained_width =
      std::min<std::size_t>(1 + settings_->negatives, examples.width + common_.size());
  // For the loss, negatives that are spread evenly over the common list stand for a link's own.
  std::vector<float> with_common(trained_width);
  for (std::size_t at = 1; at < trained_width && !common_.empty(); ++at)
    with_common[at] = common_[(2 * at - 1) * common_.size() / (2 * trained_width - 2)];
  for (std::size_t link = 0; link < examples.size(); ++link) {
    const std::span<const float> own = scores.subspan(
        link * examples.width, has_stored_ || examples.has_negatives(link) ? examples.width : 1);
    const Lot lot = lot_of(examples.sources[link]);
    ++links_;
    with_common[0] = own[0];
    loss_ += loss_of(settings_->loss,
                     common_.empty() ? own.first(std::min(trained_width, own.size())) : with_common,
                     trained_width);
    if (!common_.empty()) {
      const auto tied = std::ranges::equal_range(common_, own[0]);
      add_rank(examples, link, static_cast<double>(common_.end() - tied.end()),
               static_cast<double>(common_.end() - tied.begin()));
      pairs_.push_back({own[0], true, lot});
    } else if (!examples.is_new.empty() && examples.is_new[link]) {
      add_rank(examples, link, HUGE_VAL, HUGE_VAL);
    } else if (own.size() > 1) {
      std::uint32_t greater = 0;
      std::uint32_t no_less = 0;
      for (const float score : own.subspan(1)) {
        greater += score > own[0] ? 1 : 0;
        no_less += score < own[0] ? 0 : 1;
      }
      add_rank(examples, link, greater, no_less);
      pairs_.insert(pairs_.end(), {{own[0], true, lot}, {own[1], false, lot}});
    }
  }
}

Scores LinkTally::finish() {
  for (double* sum : {&links_, &loss_}) *sum = ranks_->add_up(*sum);
  pairs_ = ranks_->concatenate<Ranked>(pairs_);
  for (const float score : common_) pairs_.push_back({score, false, lot_of(~pairs_.size())});
  const auto [auc, precision] = ranking_scores(pairs_);
  Scores scores = {loss_ / links_,
                   {auc, precision, score_of(Metric::mrr, of_all_ranks(reciprocal_ranks_, *ranks_))}};
  for (std::size_t at = 0; at < hits_.size(); ++at)
    scores.metrics.push_back(
        score_of({Metric::hits, settings_->cutoffs[at]}, of_all_ranks(hits_[at], *ranks_)));
  for (const Metric::Kind kind : {Metric::recall, Metric::ndcg}) {
    for (const std::uint64_t cutoff : settings_->cutoffs) scores.metrics.push_back({{kind, cutoff}});
  }
  scores.timed = std::make_shared<const TimedFigures>(TimedFigures{
      timed_.metric, ranks_->concatenate<Time>(timed_.times), ranks_->concatenate<float>(timed_.values)});
  return scores;
}

HeldOutLinks::HeldOutLinks(const Links& links, Split side, const LinkSettings& settings, std::uint64_t seed)
    : links_(links),
      settings_(settings),
      seed_(seed),
      list_(by_scored_source(links, links.on(side), seed)),
      wanted_(links.index(std::array{&links.on(side)})),
      linked_(links.repeats ? wanted_ : links.known) {
  const Permutation order(low_word(links.sources.count), random_stream(seed, Purpose::evaluation, 0, 1));
  for (NodeId at = 0; at < links.sources.count; ++at) {
    all_sources_ += wanted_.of(at).empty() ? 0 : 1;
    if (links.interleaves_times() || settings.cutoffs.empty() ||
        recall_sources_.size() == settings.recall_sources)
      continue;
    if (const NodeId source = links.sources_by_id.order[order[at]]; !wanted_.of(source).empty())
      recall_sources_.push_back(source);
  }
  std::ranges::sort(recall_sources_);
}

HeldOutLinks HeldOutLinks::to_choose_by(Metric metric, const Links& links, LinkSettings settings,
                                        std::uint64_t seed) {
  constexpr std::uint64_t kMostSources = 2000;
  const bool ranks_all = metric.kind == Metric::recall || metric.kind == Metric::ndcg;
  settings.recall_sources =
      ranks_all ? std::min(settings.recall_sources.value_or(kMostSources), kMostSources) : 0;
  settings.cutoffs = with_cutoff_of(metric, {});
  HeldOutLinks held_out(links, Split::val, settings, seed);
  if (!links.repeats) held_out.linked_ = links.index(std::array{&links.train, &links.val});
  if (ranks_all) {
    // One link's loss still shows whether the scores are finite.
    held_out.list_ = held_out.list_.select(std::array{std::size_t{0}});
    held_out.list_.common_negatives = {};
  }
  return held_out;
}

std::size_t HeldOutLinks::count_without_negatives() const {
  return static_cast<std::size_t>(std::ranges::count_if(list_.pairs, [&](Link link) {
    const Link scored = scored_link(links_, link, seed_);
    return !links_.is_benchmark() && !links_.new_targets.has(scored.target) &&
           !has_negatives(links_, linked_, scored.source);
  }));
}

std::size_t HeldOutLinks::count_to_new_targets() const {
  return static_cast<std::size_t>(std::ranges::count_if(list_.pairs, [&](Link link) {
    return links_.new_targets.has(scored_link(links_, link, seed_).target);
  }));
}

std::vector<Scores> HeldOutLinks::score(LinkRanker& ranker, const Ranks& ranks) const {
  std::vector<LinkTally> tallies(ranker.variants(), {settings_, ranks, links_.is_benchmark()});
  if (!list_.common_negatives.empty()) {
    const auto common = score_common_negatives(ranker, list_.common_negatives, ranks);
    for (std::size_t variant = 0; variant < tallies.size(); ++variant)
      tallies[variant].set_common_negatives(common[variant]);
  }
  const std::size_t width =
      links_.is_benchmark() ? list_.negatives.size() / list_.size() : settings_.eval_negatives;
  const std::size_t most = divide_up(kHeldOutPairsAtOnce, std::max<std::size_t>(width, 64));
  const Share own = ranks.share(list_.size());
  LinkExamples examples;
  for (std::size_t first = own.first; first < own.end(); first += most) {
    draw_held_out_examples(links_, settings_, seed_, linked_, list_, first, std::min(most, own.end() - first),
                           examples);
    const std::span<const float> scores = ranker.score(examples);
    for (std::size_t variant = 0; variant < tallies.size(); ++variant)
      tallies[variant].add(examples, of_variant(scores, variant, tallies.size()));
  }
  std::vector<Scores> scores;
  scores.reserve(tallies.size());
  for (LinkTally& tally : tallies) scores.push_back(tally.finish());
  if (!recall_sources_.empty() && std::isfinite(scores.back().loss)) rank_all_targets(ranker, scores, ranks);
  return scores;
}

// Without repeats, the targets that a source is linked to on another side are passed over.
void HeldOutLinks::rank_all_targets(LinkRanker& ranker, std::span<Scores> scores, const Ranks& ranks) const {
  const std::span<const std::uint64_t> cutoffs = settings_.cutoffs;
  const auto is_candidate = [&](Link link) {
    return !links_.is_loop(link) && !links_.new_targets.has(link.target) &&
           (!linked_.has(link) || wanted_.has(link));
  };
  std::vector<std::vector<LotQuotient>> sums(scores.size(), std::vector<LotQuotient>(2 * cutoffs.size()));
  ranker.recommend(ranks.share(recall_sources_.size()).of(recall_sources()), cutoffs.back() + 1, is_candidate,
                   [&](std::size_t variant, NodeId source, std::span<const Recommendation> best) {
                     for (std::size_t at = 0; at < cutoffs.size(); ++at) {
                       const auto [recall, ndcg] = recall_and_ndcg(best, wanted_.of(source), cutoffs[at]);
                       sums[variant][at].add(lot_of(source), recall);
                       sums[variant][cutoffs.size() + at].add(lot_of(source), ndcg);
                     }
                   });
  for (std::size_t variant = 0; variant < scores.size(); ++variant) {
    const std::span<Score> own = std::span(scores[variant].metrics).last(2 * cutoffs.size());
    for (std::size_t at = 0; at < own.size(); ++at)
      own[at] = score_of(own[at].metric, of_all_ranks(sums[variant][at], ranks));
  }
}

}  // namespace gnntrain
