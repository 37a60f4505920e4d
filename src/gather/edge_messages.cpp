#include "gather/edge_messages.h"

#include <algorithm>
#include <cstring>

#include "sample/draws.h"
#include "sample/hidden_edges.h"

namespace gnntrain {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

// A message is some arrays, each after its size and padded to whole words. They must last until `finish`.
class ArrayWriter {
 public:
  template <class Values>
  void add(const Values& values) {
    arrays_.push_back(std::as_bytes(std::span(values)));
  }

  Message finish(std::span<const std::byte> start, const MakeMessage& make) const {
    std::size_t bytes = round_up(start.size(), kWord);
    for (const std::span<const std::byte> array : arrays_) bytes += kWord + round_up(array.size(), kWord);
    Message message = make(bytes);
    std::byte* out = message.data();
    const auto put = [&](std::span<const std::byte> array) {
      std::fill(std::ranges::copy(array, out).out, out + round_up(array.size(), kWord), std::byte{});
      out += round_up(array.size(), kWord);
    };
    put(start);
    for (const std::span<const std::byte> array : arrays_) {
      const std::uint64_t size = array.size();
      put(std::as_bytes(std::span(&size, 1)));
      put(array);
    }
    return message;
  }

 private:
  std::vector<std::span<const std::byte>> arrays_;
};

class ArrayReader {
 public:
  explicit ArrayReader(const std::byte* start) : next_(start) {}

  template <class T>
  std::span<const T> next() {
    const std::uint64_t bytes = *reinterpret_cast<const std::uint64_t*>(next_);
    const std::byte* start = next_ + kWord;
    next_ = start + round_up(bytes, kWord);
    return {reinterpret_cast<const T*>(start), bytes / sizeof(T)};
  }

 private:
  const std::byte* next_;
};

// One owner's reply for one relation.
struct DrawnRows {
  explicit DrawnRows(ArrayReader& reply)
      : degrees(reply.next<std::uint32_t>()),
        offsets(reply.next<std::uint32_t>()),
        sources(reply.next<NodeId>()),
        ids(reply.next<EdgeId>()),
        times(reply.next<Time>()) {}

  std::span<const std::uint32_t> degrees;
  std::span<const std::uint32_t> offsets;
  std::span<const NodeId> sources;
  std::span<const EdgeId> ids;
  std::span<const Time> times;
};

void merge_relation(std::span<const std::pair<const HopOrder*, DrawnRows>> parts, bool lists_ids,
                    std::size_t spare, SampledEdges& edges) {
  std::size_t rows = 0;
  bool has_times = false;
  for (const auto& [order, drawn] : parts) {
    rows += order->rows.size();
    has_times |= !order->times.empty();
  }
  edges.degrees.reset(rows);
  edges.offsets.reset(rows + 1);
  for (const auto& [order, drawn] : parts) {
    for (std::size_t at = 0; at < order->rows.size(); ++at) {
      edges.degrees[order->rows[at]] = drawn.degrees[at];
      edges.offsets[order->rows[at] + 1] = drawn.offsets[at + 1] - drawn.offsets[at];
    }
  }
  edges.lay_out(spare);
  edges.ids.reset(lists_ids ? edges.sources.size() : 0);
  std::ranges::fill(edges.ids, kNoEdge);
  edges.times.reset(has_times ? edges.ids.size() : 0);
  for (const auto& [order, drawn] : parts) {
    for (std::size_t at = 0; at < order->rows.size(); ++at) {
      const std::size_t from = drawn.offsets[at];
      const std::size_t count = drawn.offsets[at + 1] - from;
      const std::size_t to = edges.offsets[order->rows[at]];
      std::copy_n(drawn.sources.data() + from, count, edges.sources.data() + to);
      if (!drawn.ids.empty()) std::copy_n(drawn.ids.data() + from, count, edges.ids.data() + to);
      if (!drawn.times.empty()) std::copy_n(drawn.times.data() + from, count, edges.times.data() + to);
    }
  }
}

}  // namespace

Message write_hop_request(const HopHead& head, std::span<const HopOrder> orders, const MakeMessage& make) {
  ArrayWriter request;
  for (const HopOrder& order : orders) {
    request.add(std::span(&order.stream, 1));
    request.add(std::span(&order.fanout, 1));
    request.add(order.nodes);
    request.add(order.times);
    request.add(order.hidden);
  }
  return request.finish(std::as_bytes(std::span(&head, 1)), make);
}

HopHead head_of_hop(const Message& request) { return *reinterpret_cast<const HopHead*>(request.data()); }

Message answer_hop(const Message& request, const Graph& graph, const RowOrder* order,
                   const MakeMessage& make) {
  thread_local std::vector<SampledEdges> drawn;
  thread_local DrawScratch scratch;
  drawn.resize(graph.relations().size());
  const HopHead head = head_of_hop(request);
  ArrayReader asked(request.data() + round_up(sizeof(HopHead), kWord));
  ArrayWriter reply;
  for (std::size_t relation = 0; relation < drawn.size(); ++relation) {
    Draw draw = {.adjacency = graph.adjacency(relation),
                 .replace = head.replace != 0,
                 .lists_ids = head.lists_ids != 0,
                 .order = order};
    draw.stream = asked.next<RandomKey>()[0];
    draw.fanout = asked.next<std::uint32_t>()[0];
    draw.nodes = asked.next<NodeId>();
    draw.times = asked.next<Time>();
    HiddenEdges hidden;
    for (const EdgeEnds edge : asked.next<EdgeEnds>())
      hidden.add(draw.adjacency, order, edge.source, edge.target);
    if (!hidden.empty()) {
      hidden.index();
      draw.hidden = &hidden;
    }
    SampledEdges& edges = drawn[relation];
    edges.ids.reset(0);
    edges.times.reset(0);
    draw_edges(draw, head.sampler, edges, scratch);
    reply.add(edges.degrees);
    reply.add(edges.offsets);
    reply.add(edges.sources);
    reply.add(edges.ids);
    reply.add(edges.times);
  }
  return reply.finish({}, make);
}

void merge_hop(std::span<const std::vector<HopOrder>> orders, std::span<const Message> replies,
               bool lists_ids, std::size_t spare, std::span<SampledEdges> edges) {
  std::vector<ArrayReader> readers;
  for (const Message& reply : replies) readers.emplace_back(reply.data());
  std::vector<std::pair<const HopOrder*, DrawnRows>> parts;
  for (std::size_t relation = 0; relation < edges.size(); ++relation) {
    parts.clear();
    for (std::size_t rank = 0; rank < replies.size(); ++rank) {
      if (!replies[rank].empty()) parts.emplace_back(&orders[rank][relation], DrawnRows(readers[rank]));
    }
    merge_relation(parts, lists_ids, spare, edges[relation]);
  }
}

}  // namespace gnntrain
