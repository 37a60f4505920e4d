#include "dist/shard_messages.h"

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "support/graphs.h"

namespace gnntrain::testing {

TEST_CASE("rows and weighted sums come back whole from any number of owners, in float32 and float16") {
  constexpr std::size_t kNodes = 5;
  const std::vector<NodeId> nodes = {4, 0, 3, 3, 1};
  const std::vector<std::uint32_t> offsets = {0, 2, 2, 5};
  const std::vector<float> weights = {1, 2, 0.5, 0.5, 10};
  const MakeMessage make = [](std::size_t bytes) { return Message(bytes); };
  for (const bool halves : {false, true}) {
    for (const std::size_t count : {1U, 2U, 3U, 7U}) {
      std::vector<Shard> shards;  // Node n's feature is 2 to the n.
      for (std::size_t rank = 0; rank < count; ++rank) {
        const Share own = share_of(kNodes, rank, count);
        std::vector<float> floats;
        std::vector<Half> shorts;
        for (std::size_t node = own.first; node < own.end(); ++node) {
          if (halves) shorts.push_back({static_cast<std::uint16_t>((15 + node) << 10U)});
          if (!halves) floats.push_back(static_cast<float>(1U << node));
        }
        shards.push_back({kNodes, halves, {1, shared(floats), shared(shorts)}});
      }
      std::vector<float> rows(5, -1);
      std::vector<float> sums(3, -1);
      const std::vector<Wanted> wanted = {{.nodes = nodes, .out = rows.data()},
                                          {0, nodes, offsets, weights, sums.data()}};
      const std::array orders = {split_by_owner(wanted[0], shards[0], count),
                                 split_by_owner(wanted[1], shards[0], count)};
      std::vector<Message> replies;
      for (std::size_t rank = 0; rank < count; ++rank)
        replies.push_back(
            answer_request(write_request(wanted, orders, rank, make), {&shards[rank], 1}, make));
      merge_replies(wanted, orders, replies, {shards.data(), 1});
      CHECK(rows == std::vector<float>{16, 1, 8, 8, 2});
      CHECK(sums == std::vector<float>{18, 0, 28});
    }
  }
}

}  // namespace gnntrain::testing
