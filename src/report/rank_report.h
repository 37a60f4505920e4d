// What the utilization report says of several ranks.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/findings.h"
#include "report/verdict.h"

namespace gnntrain {

// The rank that the others wait for, if there is one.
std::optional<std::size_t> find_straggler(std::span<const RankUsage> ranks);
std::optional<Finding> straggler_finding(std::span<const RankUsage> ranks);

// `sync`, if the ranks on average wait for each other longer than they work on any stage.
std::optional<Verdict> judge_ranks(std::span<const RankUsage> ranks);

// For a step, over all ranks.
struct Traffic {
  double gradient_bytes = 0;  // What each rank puts into the sum.
  double shard_messages = 0;
  double shard_bytes = 0;
};

Traffic traffic_of(std::span<const RankUsage> ranks);

// The traffic, and a row for each rank. Empty for one.
std::string rank_table(std::span<const RankUsage> ranks);

}  // namespace gnntrain
