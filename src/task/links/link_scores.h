// The metrics of link prediction. Ties go as in OGB: for the MRR a link has the mean of its best and its
// worst rank, and it is among the first K only if it scores strictly more than all but K - 1 of the others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "task/links/link_ranker.h"
#include "task/metrics/scores.h"
#include "task/task.h"

namespace gnntrain {

// Takes in the scores of held-out links and their negatives. A link without negatives counts in the loss
// alone.
class LinkTally {
 public:
  LinkTally(const LinkSettings& settings, const Ranks& ranks)
      : settings_(&settings), ranks_(&ranks), hits_(settings.cutoffs.size()) {}

  void add(const LinkExamples& examples, std::span<const float> scores);
  // Collective, over what all ranks have added. Each recall@K is listed, without a value.
  Scores finish();

 private:
  const LinkSettings* settings_;
  const Ranks* ranks_;
  double links_ = 0;
  double loss_ = 0;
  double reciprocal_ranks_ = 0;
  std::vector<double> hits_;
  std::vector<Ranked> pairs_;  // Each link and its first negative.
};

// Both are collective. Each rank scores a share of the links.
Scores score_links(LinkRanker& ranker, const Links& links, Split side, const LinkSettings& settings,
                   std::uint64_t seed, const Ranks& ranks);
// How far popularity alone gets.
Baseline popularity_baseline(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                             const Ranks& ranks);

}  // namespace gnntrain
