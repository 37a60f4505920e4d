// The metrics of link prediction. Ties go as in OGB: for the MRR a link has the mean of its best and its
// worst rank, and it is among the first K only if it scores strictly more than all but K - 1 of the others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "task/links/link_ranker.h"
#include "task/metrics/scores.h"
#include "task/task_config.h"

namespace gnntrain {

// Takes in the scores of held-out links and their negatives. A link without negatives counts in the loss
// alone. One to a new target is missed by every ranking, and is in no pair of the AUC.
class LinkTally {
 public:
  // `has_stored` says that the negatives are a benchmark's, and so are all there.
  LinkTally(const LinkSettings& settings, const Ranks& ranks, bool has_stored = false)
      : settings_(&settings), ranks_(&ranks), has_stored_(has_stored), hits_(settings.cutoffs.size()) {}

  // The scores of the one list that all links are ranked against, in place of negatives of their own.
  void set_common_negatives(std::span<const float> scores);
  void add(const LinkExamples& examples, std::span<const float> scores);
  // Collective, over what all ranks have added. Each recall@K and ndcg@K is listed, without a value.
  Scores finish();

 private:
  void add_rank(const LinkExamples& examples, std::size_t link, double greater, double no_less);

  const LinkSettings* settings_;
  const Ranks* ranks_;
  bool has_stored_;
  std::vector<float> common_;  // Ascending.
  double links_ = 0;
  double loss_ = 0;
  LotQuotient reciprocal_ranks_;
  std::vector<LotQuotient> hits_;
  TimedFigures timed_ = {Metric::mrr};
  std::vector<Ranked> pairs_;  // Each link and its first negative.
};

// One side of the split, with its negatives and candidates, for any ranker to be measured on. The links must
// outlive it.
class HeldOutLinks {
 public:
  HeldOutLinks(const Links& links, Split side, const LinkSettings& settings, std::uint64_t seed);

  // For choosing by one metric alone, and more quickly. The test links then have no say, not even as targets
  // that are passed over.
  static HeldOutLinks to_choose_by(Metric metric, const Links& links, LinkSettings settings,
                                   std::uint64_t seed);

  // For each of the ranker's variants. Collective: each rank scores a share of the links.
  std::vector<Scores> score(LinkRanker& ranker, const Ranks& ranks) const;

  // Those that have a link on this side, and those of them that all targets are ranked for.
  std::size_t all_sources() const { return all_sources_; }
  std::span<const NodeId> recall_sources() const { return recall_sources_; }
  std::size_t count_without_negatives() const;
  std::size_t count_to_new_targets() const;

 private:
  void rank_all_targets(LinkRanker& ranker, std::span<Scores> scores, const Ranks& ranks) const;

  const Links& links_;
  LinkSettings settings_;
  std::uint64_t seed_;
  LinkList list_;  // By source, since counting takes a walk from each.
  LinkedTargets wanted_;
  LinkedTargets
      linked_;  // What may be no negative. With repeats, a target of another side is one like any other.
  std::size_t all_sources_ = 0;
  std::vector<NodeId> recall_sources_;
};

}  // namespace gnntrain
