#include "report/rank_report.h"

#include <doctest/doctest.h>

#include <vector>

#include "support/errors.h"

namespace gnntrain::testing {
namespace {

// Of ten seconds.
RankUsage waiting_for(double seconds) {
  RankUsage rank = {.threads = 1};
  rank.usage.steps = 100;
  rank.usage.wall = 10;
  rank.usage.compute.busy = 10 - seconds;
  rank.usage.sync = seconds;
  return rank;
}

}  // namespace

TEST_CASE("the rank that the others wait for is the straggler, and a slow sum is the bottleneck") {
  const std::vector even = {waiting_for(0.5), waiting_for(0.2), waiting_for(0.4)};
  CHECK_FALSE(find_straggler(even));
  CHECK_FALSE(judge_ranks(even));
  const std::vector uneven = {waiting_for(3), waiting_for(0.2), waiting_for(3)};
  CHECK(contains(straggler_finding(uneven).value().text, "Rank 1 is a straggler"));
  const std::vector slow_network = {waiting_for(7), waiting_for(7.2)};
  CHECK_FALSE(find_straggler(slow_network));
  CHECK(judge_ranks(slow_network).value().bottleneck == "sync");
}

}  // namespace gnntrain::testing
