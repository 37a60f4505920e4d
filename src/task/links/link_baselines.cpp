#include "task/links/link_baselines.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/number_text.h"
#include "task/links/link_scores.h"
#include "task/links/overlap.h"

namespace gnntrain {
namespace {

constexpr std::array kHeldOutSides = {std::pair{"val", Split::val}, std::pair{"test", Split::test}};

std::string split_text(const Links& links) {
  if (links.split == LinkSplit::per_source) {
    return "Each source's latest links are held out, and the test sees validation's. Other sources' later "
           "links\n"
           "are visible, so these scores are above what a forecast would get.\n";
  }
  return fmt::format("Links are split {}; only {}training links pass messages.\n",
                     links.split == LinkSplit::own    ? "as the data say"
                     : links.split == LinkSplit::time ? "by time"
                                                      : "at random",
                     links.has_times() ? "earlier " : "");
}

std::size_t negatives_of(const Links& links, const LinkSettings& settings) {
  const LinkList& list = links.test.size() > 0 ? links.test : links.val;
  if (!links.is_benchmark() || list.size() == 0) return settings.eval_negatives;
  return list.common_negatives.size() + list.negatives.size() / list.size();
}

std::string negatives_text(const Links& links, std::size_t count) {
  if (links.is_benchmark())
    return fmt::format("Each is ranked against the data's own negatives, {} in the test.\n", grouped(count));
  return fmt::format(
      "Each is ranked against {} for its source, none linked to it on {} side; auc uses the first.\n",
      counted(count, "random target"), links.repeats ? "that" : "any");
}

void describe_protocol(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                       Baselines& baselines) {
  constexpr std::array kSplitNames = {"random", "time", "per_source", "own"};
  const std::size_t negatives = negatives_of(links, settings);
  baselines.protocol = {{"/split", kSplitNames[static_cast<std::size_t>(links.split)]},
                        {"/undirected", links.undirected},
                        {"/temporal", links.has_times()},
                        {"/repeats", links.repeats},
                        {"/negatives", negatives},
                        {"/stored_negatives", links.is_benchmark()},
                        {"/filtered", !links.is_benchmark()},
                        {"/targets", links.targets.count},
                        {"/new_targets", links.new_targets.size()}};
  std::vector<std::string> sources;
  std::size_t unranked = 0;
  std::size_t missed = 0;
  for (const auto& [name, side] : kHeldOutSides) {
    const std::string pointer = fmt::format("/{}", name);
    baselines.protocol.emplace_back(pointer, nullptr);
    if (links.on(side).size() == 0) continue;
    const HeldOutLinks held_out(links, side, settings, seed);
    const std::size_t without_negatives = held_out.count_without_negatives();
    const std::size_t ranked = held_out.recall_sources().size();
    const std::size_t to_new_targets = held_out.count_to_new_targets();
    unranked += without_negatives;
    missed += to_new_targets;
    if (ranked > 0)
      sources.push_back(fmt::format("{} of {} {}", grouped(ranked), grouped(held_out.all_sources()), name));
    baselines.protocol.insert(baselines.protocol.end(), {{pointer + "/without_negatives", without_negatives},
                                                         {pointer + "/to_new_targets", to_new_targets},
                                                         {pointer + "/sources", held_out.all_sources()},
                                                         {pointer + "/recall_sources", ranked}});
  }
  if (links.val.size() + links.test.size() == 0) return;
  baselines.text = split_text(links) + negatives_text(links, negatives);
  if (!sources.empty()) {
    baselines.text +=
        fmt::format("Recall ranks all {}, {}, for {} sources.\n",
                    counted(links.targets.count - links.new_targets.size(), "target"),
                    links.repeats ? "a source's earlier ones too" : "less those linked on other sides",
                    fmt::join(sources, " and "));
  } else if (links.interleaves_times()) {
    baselines.text += "Recall needs one graph for all links: set data.split.by to time.\n";
  }
  if (missed > 0)
    baselines.text +=
        fmt::format("Missed, and not in auc, as the target is unknown until after training: {}.\n",
                    counted(missed, "link"));
  if (unranked > 0)
    baselines.text +=
        fmt::format("Not ranked, as the source is linked to every target: {}.\n", counted(unranked, "link"));
}

}  // namespace

Baselines link_baselines(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                         const Ranks& ranks) {
  Baselines baselines = {
      {{"popularity", "/popularity", "Popularity alone"},
       {"counting", "/baselines/counting",
        fmt::format("Counting, by {}{}", links.repeats ? "a source's own past and then " : "",
                    links.is_within_type() ? "common neighbours" : "item-based nearest neighbours")}}};
  baselines.rules[0].is_naive = true;
  const bool counts = ranks.add_up(links.are_on_disk() ? 1 : 0) == 0;
  if (!counts) baselines.rules.pop_back();
  const std::unique_ptr<Counter> popularity = make_popularity_counter(links);
  std::unique_ptr<Counter> recency;
  if (counts && links.looks_ahead()) {
    baselines.rules.push_back({"recency", "/baselines/recency", "Recency, or popularity of late"});
    recency = make_recency_counter(links, ages_of(links.train.times));
  }
  std::atomic<bool> is_cut = false;
  std::unique_ptr<Counter> neighbors;
  for (const auto& [name, side] : kHeldOutSides) {
    if (links.on(side).size() == 0) continue;
    if (counts && (!neighbors || links.graph_of_test))
      neighbors = make_neighbor_counter(links, links.seen_by(side), is_cut);
    const HeldOutLinks held_out(links, side, settings, seed);
    for (std::size_t at = 0; at < baselines.rules.size(); ++at) {
      CountRanker ranker(*std::array{popularity.get(), neighbors.get(), recency.get()}[at]);
      Baseline& rule = baselines.rules[at];
      (side == Split::val ? rule.val : rule.test).emplace(held_out.score(ranker, ranks)[0]).loss =
          std::nan("");
    }
  }
  describe_protocol(links, settings, seed, baselines);
  if (!counts) {
    baselines.text += "There is no baseline of counting, which would need all links in memory.\n";
    return baselines;
  }
  const bool is_exact = ranks.add_up(is_cut ? 1 : 0) == 0;
  baselines.protocol.emplace_back("/counting_is_exact", is_exact);
  if (!is_exact) baselines.rules[1].title += ", estimated for the sources with the most paths";
  return baselines;
}

}  // namespace gnntrain
