// The requests and replies by which ranks read each other's features. Nothing here sends them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dist/ranks.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

// The first word of a request that is for something else.
inline constexpr std::uint32_t kNotForFeatures = UINT32_MAX;

// Rows of one type's dense features, or weighted sums of them.
struct Wanted {
  std::size_t type = 0;
  std::span<const NodeId> nodes;
  // For sums, in CSR form: where each one's nodes start, and their weights. Otherwise empty.
  std::span<const std::uint32_t> offsets;
  std::span<const float> weights;
  float* out = nullptr;  // A row for each node, or for each sum.
};

// The rows that one rank holds.
struct Shard {
  std::size_t nodes = 0;  // Of the whole type.
  bool halves = false;
  DenseFeatures own;

  std::size_t owner_of(NodeId node, std::size_t ranks) const { return node * ranks / nodes; }
  std::size_t row_bytes() const { return own.width * (halves ? sizeof(Half) : sizeof(float)); }
};

// What one owner is asked for one Wanted.
struct Order {
  Array<std::uint32_t> places;  // In `out`, of the rows of its reply.
  Array<std::uint32_t> rows;    // Within its shard.
  Array<std::uint32_t> offsets;
  Array<float> weights;
};

// An Order for each rank. A sum is asked only of the owners of some of its nodes.
std::vector<Order> split_by_owner(const Wanted& wanted, const Shard& shard, std::size_t ranks);

// The message for one owner has, for each Wanted, a head and the arrays of its Order. The reply has their
// rows: sums in float32, and others as they are stored. `orders` is [wanted][rank].
using MakeMessage = std::function<Message(std::size_t bytes)>;
Message write_request(std::span<const Wanted> wanted, std::span<const std::vector<Order>> orders,
                      std::size_t rank, const MakeMessage& make);
Message answer_request(const Message& request, std::span<const Shard> shards, const MakeMessage& make);
// Fills every `out`. Partial sums are added in the order of the ranks; `replies` is empty for one that was
// asked nothing.
void merge_replies(std::span<const Wanted> wanted, std::span<const std::vector<Order>> orders,
                   std::span<const Message> replies, std::span<const Shard> shards);

}  // namespace gnntrain
