// The metrics of link prediction. Ties go as in OGB: for the MRR a link has the mean of its best and its
// worst rank, and it is among the first K only if it scores strictly more than all but K - 1 of the others.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "task/link_ranker.h"
#include "task/ranking.h"
#include "task/scores.h"

namespace gnntrain {

// Takes in the scores of held-out links and their negatives. A link without negatives counts in the loss
// alone.
class LinkTally {
 public:
  explicit LinkTally(const LinkSettings& settings) : settings_(&settings), hits_(settings.cutoffs.size()) {}

  void add(const LinkExamples& examples, std::span<const float> scores);
  // Collective, over what all ranks have added. Each recall@K is listed, without a value.
  Scores finish();

 private:
  const LinkSettings* settings_;
  double links_ = 0;
  double loss_ = 0;
  double reciprocal_ranks_ = 0;
  std::vector<double> hits_;
  std::vector<Ranked> pairs_;  // Each link and its first negative.
};

// Collective, as is describe_protocol. Each rank scores a share of the links.
Scores score_links(LinkRanker& ranker, const Links& links, Side side, const LinkSettings& settings,
                   std::uint64_t seed);

// How the links of one side were scored, and how far popularity alone gets on them.
struct SideProtocol {
  std::size_t without_negatives = 0;
  std::size_t sources = 0;
  std::size_t recall_sources = 0;
  Scores popularity;  // Its loss is NaN.
};

struct LinkProtocol {
  bool split_by_time = false;
  bool undirected = false;
  bool has_times = false;
  std::size_t negatives = 0;
  std::size_t targets = 0;
  std::optional<SideProtocol> val;
  std::optional<SideProtocol> test;
};

LinkProtocol describe_protocol(const Links& links, const LinkSettings& settings, std::uint64_t seed);

}  // namespace gnntrain
