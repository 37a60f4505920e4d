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

struct ChangedRoot {
  NodeId node = 0;
  float root = 0;
};

// One owner's reply for one relation.
struct DrawnRows {
  explicit DrawnRows(ArrayReader& reply)
      : degrees(reply.next<std::uint32_t>()),
        offsets(reply.next<std::uint32_t>()),
        sources(reply.next<NodeId>()),
        ids(reply.next<EdgeId>()),
        times(reply.next<Time>()),
        weights(reply.next<float>()),
        loops(reply.next<float>()),
        roots(reply.next<float>()),
        changed_roots(reply.next<ChangedRoot>()) {}

  std::span<const std::uint32_t> degrees;
  std::span<const std::uint32_t> offsets;
  std::span<const NodeId> sources;
  std::span<const EdgeId> ids;
  std::span<const Time> times;
  // The rest is for symmetric weights.
  std::span<const float> weights;
  std::span<const float> loops;
  std::span<const float> roots;
  std::span<const ChangedRoot> changed_roots;
};

// The same, while the owner makes it.
struct OwnRows {
  SampledEdges edges;
  Array<float> loops;
  Array<float> roots;
  Array<ChangedRoot> changed_roots;

  void add_to(ArrayWriter& reply) const {
    reply.add(edges.degrees);
    reply.add(edges.offsets);
    reply.add(edges.sources);
    reply.add(edges.ids);
    reply.add(edges.times);
    reply.add(std::span(edges.weights).first(loops.empty() ? 0 : edges.sources.size()));
    reply.add(loops);
    reply.add(roots);
    reply.add(changed_roots);
  }
};

// A request as its owner reads it.
class HopAnswer {
 public:
  HopAnswer(const Message& request, const Graph& graph, const RowOrder* order)
      : head_(head_of_hop(request)),
        graph_(graph),
        weighting_(graph, head_.reduction, false),
        hidden_(graph.relations().size()) {
    ArrayReader asked(request.data() + round_up(sizeof(HopHead), kWord));
    for (std::size_t relation = 0; relation < hidden_.size(); ++relation) {
      Draw& draw = draws_.emplace_back(Draw{.adjacency = graph.adjacency(relation),
                                            .replace = head_.replace != 0,
                                            .lists_ids = head_.lists_ids != 0,
                                            .order = order,
                                            .all_hidden = hidden_.data()});
      draw.stream = asked.next<RandomKey>()[0];
      draw.fanout = asked.next<std::uint32_t>()[0];
      draw.nodes = asked.next<NodeId>();
      draw.times = asked.next<Time>();
      HiddenEdges& hidden = hidden_[relation];
      for (const EdgeEnds edge : asked.next<EdgeEnds>())
        hidden.add(draw.adjacency, order, edge.source, edge.target);
      if (hidden.empty()) continue;
      hidden.index();
      draw.hidden = &hidden;
    }
  }

  void add(std::size_t relation, OwnRows& own, ArrayWriter& reply) const {
    thread_local DrawScratch scratch;
    const Draw& draw = draws_[relation];
    const Relation& ends = graph_.relations()[relation];
    const bool draws = head_.wants != HopWants::source_roots;
    own.roots.reset(weighting_.is_symmetric() ? draw.times.size() : 0);
    for (std::size_t row = 0; row < own.roots.size(); ++row)
      own.roots[row] =
          weighting_.visible_root(draw, row, draws ? ends.target_type : ends.source_type, draw.nodes[row]);
    if (!draws) return reply.add(own.roots);
    own.edges.ids.reset(0);
    own.edges.times.reset(0);
    own.loops.reset(0);
    own.changed_roots.reset(0);
    draw_edges(draw, head_.sampler, own.edges, scratch);
    if (weighting_.is_symmetric() && draw.adjacency.weights != nullptr)
      read_graph_weights(draw, own.edges, own.loops);
    if (head_.wants == HopWants::edges_and_changed_roots && draw.hidden != nullptr) {
      for (const NodeId node : draw.hidden->targets())
        own.changed_roots.push_back({node, weighting_.visible_root(draw, 0, ends.target_type, node)});
    }
    own.add_to(reply);
  }

 private:
  HopHead head_;
  const Graph& graph_;
  EdgeWeighting weighting_;
  std::vector<HiddenEdges> hidden_;  // For each relation.
  std::vector<Draw> draws_;          // Likewise.
};

void merge_relation(std::span<const std::pair<const HopOrder*, DrawnRows>> parts, const Sampling& sampling,
                    bool lists_ids, SampledEdges& edges, FetchedRows& fetched) {
  std::size_t rows = 0;
  bool has_times = false;
  for (const auto& [order, drawn] : parts) {
    rows += order->rows.size();
    has_times |= !order->times.empty();
  }
  const bool is_symmetric = sampling.weighting->is_symmetric();
  edges.degrees.reset(rows);
  edges.offsets.reset(rows + 1);
  fetched.loops.reset(is_symmetric && !sampling.graph->weights().empty() ? rows : 0);
  fetched.row_roots.reset(is_symmetric && has_times ? rows : 0);
  for (const auto& [order, drawn] : parts) {
    for (std::size_t at = 0; at < order->rows.size(); ++at) {
      const std::size_t row = order->rows[at];
      edges.degrees[row] = drawn.degrees[at];
      edges.offsets[row + 1] = drawn.offsets[at + 1] - drawn.offsets[at];
      if (!drawn.loops.empty()) fetched.loops[row] = drawn.loops[at];
      if (!drawn.roots.empty()) fetched.row_roots[row] = drawn.roots[at];
    }
  }
  edges.lay_out(sampling.weighting->spare());
  edges.weights.reset(edges.sources.size());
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
      if (!drawn.weights.empty()) std::copy_n(drawn.weights.data() + from, count, edges.weights.data() + to);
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
  thread_local std::vector<OwnRows> own;
  own.resize(graph.relations().size());
  const HopAnswer answer(request, graph, order);
  ArrayWriter reply;
  for (std::size_t relation = 0; relation < own.size(); ++relation)
    answer.add(relation, own[relation], reply);
  return reply.finish({}, make);
}

void HopReplies::merge_edges(const Sampling& sampling, bool lists_ids, std::span<SampledEdges> edges,
                             std::span<FetchedRows> fetched, BatchRoots& roots) const {
  std::vector<ArrayReader> readers;
  for (const Message& reply : messages) readers.emplace_back(reply.data());
  std::vector<std::pair<const HopOrder*, DrawnRows>> parts;
  for (std::size_t relation = 0; relation < edges.size(); ++relation) {
    parts.clear();
    for (std::size_t rank = 0; rank < messages.size(); ++rank) {
      if (messages[rank].empty()) continue;
      parts.emplace_back(&orders[rank][relation], DrawnRows(readers[rank]));
      for (const auto [node, root] : parts.back().second.changed_roots)
        roots.set(sampling.graph->relations()[relation].target_type, node, root);
    }
    merge_relation(parts, sampling, lists_ids, edges[relation], fetched[relation]);
  }
}

void HopReplies::merge_source_roots(std::span<FetchedRows> fetched) const {
  for (std::size_t rank = 0; rank < messages.size(); ++rank) {
    if (messages[rank].empty()) continue;
    ArrayReader reply(messages[rank].data());
    for (std::size_t relation = 0; relation < fetched.size(); ++relation) {
      const std::span<const float> roots = reply.next<float>();
      for (std::size_t at = 0; at < roots.size(); ++at)
        fetched[relation].source_roots[orders[rank][relation].rows[at]] = roots[at];
    }
  }
}

}  // namespace gnntrain
