#include "task/links/link_scores.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/number_text.h"
#include "base/permutation.h"

namespace gnntrain {
namespace {

double soft_plus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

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

// For each source, recall@K is the share of its links on one side that are among its K best targets. Those
// that it is linked to on another side are passed over.
class Recall {
 public:
  Recall(const Links& links, Split side, const LinkSettings& settings, std::uint64_t seed)
      : links_(links), wanted_(links.index(std::array{&links.on(side)})) {
    const Permutation order(low_word(links.sources.count), random_stream(seed, Purpose::evaluation, 0, 1));
    for (NodeId at = 0; at < links.sources.count; ++at) {
      all_sources_ += wanted_.of(at).empty() ? 0 : 1;
      if (links.interleaves_times() || sources_.size() == settings.recall_sources) continue;
      if (const NodeId source = links.sources_by_id.order[order[at]]; !wanted_.of(source).empty())
        sources_.push_back(source);
    }
    std::ranges::sort(sources_);
  }

  std::size_t all_sources() const { return all_sources_; }
  std::size_t sources() const { return sources_.size(); }

  // `scores` has one for each cutoff.
  void measure(LinkRanker& ranker, std::span<Score> scores, const Ranks& ranks) const {
    if (scores.empty() || sources_.empty()) return;
    const auto is_candidate = [&](Link link) {
      return !links_.is_loop(link) && (!links_.known.has(link) || wanted_.has(link));
    };
    ranker.recommend(ranks.share(sources_.size()).of(std::span(sources_)), scores.back().metric.cutoff + 1,
                     is_candidate, [&](NodeId source, std::span<const Recommendation> best) {
                       for (auto& [metric, value] : scores) {
                         const auto is_hit = [&, cutoff = metric.cutoff](const Recommendation& each) {
                           return (best.size() <= cutoff || each.score > best[cutoff].score) &&
                                  wanted_.has({source, each.target});
                         };
                         value =
                             value.value_or(0) + static_cast<double>(std::ranges::count_if(best, is_hit)) /
                                                     static_cast<double>(wanted_.of(source).size());
                       }
                     });
    for (Score& score : scores)
      score.value = ranks.add_up(score.value.value_or(0)) / static_cast<double>(sources_.size());
  }

 private:
  const Links& links_;
  LinkedTargets wanted_;
  std::size_t all_sources_ = 0;
  std::vector<NodeId> sources_;
};

}  // namespace

void LinkTally::add(const LinkExamples& examples, std::span<const float> scores) {
  const std::size_t trained_width = std::min<std::size_t>(1 + settings_->negatives, examples.width);
  for (std::size_t link = 0; link < examples.size(); ++link) {
    const std::span<const float> own =
        scores.subspan(link * examples.width, examples.has_negatives(link) ? examples.width : 1);
    ++links_;
    loss_ += loss_of(settings_->loss, own.first(std::min(trained_width, own.size())), trained_width);
    if (own.size() == 1) continue;
    std::size_t greater = 0;
    std::size_t no_less = 0;
    for (const float score : own.subspan(1)) {
      greater += score > own[0] ? 1 : 0;
      no_less += score < own[0] ? 0 : 1;
    }
    reciprocal_ranks_ += 1 / (1 + static_cast<double>(greater + no_less) / 2);
    for (std::size_t at = 0; at < hits_.size(); ++at) hits_[at] += no_less < settings_->cutoffs[at] ? 1 : 0;
    pairs_.insert(pairs_.end(), {{own[0], true}, {own[1], false}});
  }
}

Scores LinkTally::finish() {
  for (double* sum : {&links_, &loss_, &reciprocal_ranks_}) *sum = ranks_->add_up(*sum);
  for (double& sum : hits_) sum = ranks_->add_up(sum);
  pairs_ = ranks_->concatenate<Ranked>(pairs_);
  const auto mean = [&](double sum) {
    return pairs_.empty() ? std::nullopt : std::optional(2 * sum / static_cast<double>(pairs_.size()));
  };
  Scores scores = {loss_ / links_,
                   {{Metric::auc}, {Metric::average_precision}, {Metric::mrr, mean(reciprocal_ranks_)}}};
  if (const std::optional<RankingScores> ranking = ranking_scores(pairs_)) {
    scores.metrics[0].value = ranking->auc;
    scores.metrics[1].value = ranking->average_precision;
  }
  for (std::size_t at = 0; at < hits_.size(); ++at)
    scores.metrics.push_back({{Metric::hits, settings_->cutoffs[at]}, mean(hits_[at])});
  for (const std::uint64_t cutoff : settings_->cutoffs) scores.metrics.push_back({{Metric::recall, cutoff}});
  return scores;
}

Scores score_links(LinkRanker& ranker, const Links& links, Split side, const LinkSettings& settings,
                   std::uint64_t seed, const Ranks& ranks) {
  constexpr std::size_t kPairsAtOnce = std::size_t{1} << 18;
  LinkTally tally(settings, ranks);
  LinkExamples examples;
  const std::size_t most = divide_up(kPairsAtOnce, std::max<std::size_t>(settings.eval_negatives, 64));
  const Share own = ranks.share(links.on(side).size());
  for (std::size_t first = own.first; first < own.end(); first += most) {
    draw_held_out_examples(links, settings, seed, links.on(side), first, std::min(most, own.end() - first),
                           examples);
    tally.add(examples, ranker.score(examples));
  }
  Scores scores = tally.finish();
  if (std::isfinite(scores.loss))
    Recall(links, side, settings, seed)
        .measure(ranker, std::span(scores.metrics).last(settings.cutoffs.size()), ranks);
  return scores;
}

Baseline popularity_baseline(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                             const Ranks& ranks) {
  const std::unique_ptr<LinkRanker> popularity = make_popularity_ranker(links);
  Baseline baseline = {.name = "popularity",
                       .protocol = {{"/split", links.split_by_time ? "time" : "random"},
                                    {"/undirected", links.undirected},
                                    {"/temporal", links.has_times()},
                                    {"/negatives", settings.eval_negatives},
                                    {"/filtered", true},
                                    {"/targets", links.targets.count}}};
  std::string rows;
  std::vector<std::string> sources;
  std::size_t unranked = 0;
  for (const auto& [name, side] : {std::pair{"val", Split::val}, std::pair{"test", Split::test}}) {
    const LinkList& list = links.on(side);
    const std::string pointer = fmt::format("/{}", name);
    baseline.protocol.emplace_back(pointer, nullptr);
    if (list.size() == 0) continue;
    std::optional<Scores>& scores = side == Split::val ? baseline.val : baseline.test;
    scores.emplace(score_links(*popularity, links, side, settings, seed, ranks)).loss = std::nan("");
    rows += scores_row(name, scores);

    LinkExamples examples;
    draw_held_out_examples(links, {.eval_negatives = 1}, seed, list, 0, list.size(), examples);
    std::size_t without_negatives = 0;
    for (std::size_t link = 0; link < examples.size(); ++link)
      without_negatives += examples.has_negatives(link) ? 0 : 1;
    unranked += without_negatives;
    const Recall recall(links, side, settings, seed);
    const std::size_t ranked_sources = settings.cutoffs.empty() ? 0 : recall.sources();
    if (ranked_sources > 0)
      sources.push_back(
          fmt::format("{} of {} {}", grouped(ranked_sources), grouped(recall.all_sources()), name));
    baseline.protocol.insert(baseline.protocol.end(), {{pointer + "/without_negatives", without_negatives},
                                                       {pointer + "/sources", recall.all_sources()},
                                                       {pointer + "/recall_sources", ranked_sources}});
  }
  if (rows.empty()) return baseline;
  baseline.text = fmt::format(
      "Popularity alone:\n{}\nLinks are split {}; only {}training links pass messages.\n"
      "Each is ranked against {} for its source, none linked to it on any side; auc uses the first.\n",
      rows, links.split_by_time ? "by time" : "at random", links.has_times() ? "earlier " : "",
      counted(settings.eval_negatives, "random target"));
  if (!sources.empty()) {
    baseline.text += fmt::format("Recall ranks all {}, less those linked on other sides, for {} sources.\n",
                                 counted(links.targets.count, "target"), fmt::join(sources, " and "));
  } else if (links.interleaves_times()) {
    baseline.text += "Recall needs one graph for all links: set data.split.by to time.\n";
  }
  if (unranked > 0)
    baseline.text +=
        fmt::format("Not ranked, as the source is linked to every target: {}.\n", counted(unranked, "link"));
  return baseline;
}

}  // namespace gnntrain
