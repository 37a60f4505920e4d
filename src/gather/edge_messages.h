// The requests and replies by which one rank draws a hop for another. Nothing here sends them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dist/shard_messages.h"
#include "sample/neighbor_source.h"

namespace gnntrain {

// Symmetric weights need the degrees of both ends of an edge, as far as the batch may see them.
enum class HopWants : std::uint32_t {
  edges,
  edges_and_changed_roots,  // Also the roots of the nodes that hidden edges lead to. Without times.
  source_roots,             // Only those of the listed nodes, which are sources of the relation. With times.
};

struct HopHead {
  std::uint32_t mark = kNotForFeatures;
  std::uint32_t graph = 0;  // Among those that the ranks serve.
  SamplerType sampler = SamplerType::uniform;
  SamplerType order = SamplerType::uniform;
  std::uint32_t has_order = 0;
  std::uint32_t replace = 0;
  std::uint32_t lists_ids = 0;
  Reduction reduction = Reduction::sum;
  HopWants wants = HopWants::edges;
};

struct EdgeEnds {
  NodeId source = 0;
  NodeId target = 0;
};

// What one owner is asked of one relation.
struct HopOrder {
  RandomKey stream;
  std::uint32_t fanout = 0;
  Array<std::uint32_t> rows;  // Among the hop's rows, or its entries. They are not sent.
  Array<NodeId> nodes;
  Array<Time> times;
  std::vector<EdgeEnds> hidden;
};

// `orders` has one for each relation.
Message write_hop_request(const HopHead& head, std::span<const HopOrder> orders, const MakeMessage& make);
HopHead head_of_hop(const Message& request);
Message answer_hop(const Message& request, const Graph& graph, const RowOrder* order,
                   const MakeMessage& make);

// The owners' replies to one exchange. Both must outlive it.
struct HopReplies {
  std::span<const std::vector<HopOrder>> orders;  // [rank][relation]
  std::span<const Message> messages;              // Empty for a rank that was asked nothing.

  // Sets all of `edges` but the model's weights and the spare places of each row, and what `fetched` and
  // `roots` can have so far. The spans are by relation.
  void merge_edges(const Sampling& sampling, bool lists_ids, std::span<SampledEdges> edges,
                   std::span<FetchedRows> fetched, BatchRoots& roots) const;
  // Each `source_roots` must have its size.
  void merge_source_roots(std::span<FetchedRows> fetched) const;
};

}  // namespace gnntrain
