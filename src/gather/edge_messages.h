// The requests and replies by which one rank draws a hop for another. Nothing here sends them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dist/shard_messages.h"
#include "sample/neighbor_source.h"

namespace gnntrain {

struct HopHead {
  std::uint32_t mark = kNotForFeatures;
  std::uint32_t graph = 0;  // Among those that the ranks serve.
  SamplerType sampler = SamplerType::uniform;
  SamplerType order = SamplerType::uniform;
  std::uint32_t has_order = 0;
  std::uint32_t replace = 0;
  std::uint32_t lists_ids = 0;
};

struct EdgeEnds {
  NodeId source = 0;
  NodeId target = 0;
};

// What one owner is asked of one relation.
struct HopOrder {
  RandomKey stream;
  std::uint32_t fanout = 0;
  Array<std::uint32_t> rows;  // Among the hop's. They are not sent.
  Array<NodeId> nodes;
  Array<Time> times;
  std::vector<EdgeEnds> hidden;
};

// `orders` has one for each relation.
Message write_hop_request(const HopHead& head, std::span<const HopOrder> orders, const MakeMessage& make);
HopHead head_of_hop(const Message& request);
Message answer_hop(const Message& request, const Graph& graph, const RowOrder* order,
                   const MakeMessage& make);

// Sets all of `edges` but the weights and the `spare` places of each row. `orders` is [rank][relation], and
// `replies` is empty for a rank that was asked nothing.
void merge_hop(std::span<const std::vector<HopOrder>> orders, std::span<const Message> replies,
               bool lists_ids, std::size_t spare, std::span<SampledEdges> edges);

}  // namespace gnntrain
