#include "gather/edge_shards.h"

#include <fmt/core.h>
#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/task_arena.h>
#include <spdlog/spdlog.h>

#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/function_ref.h"
#include "base/parallel.h"
#include "dataset/dataset.h"
#include "dist/feature_shards.h"
#include "gather/edge_messages.h"
#include "io/file.h"

namespace gnntrain {

class EdgeShards::State {
 public:
  explicit State(FeatureShards& all) : shards(all) {
    for (std::size_t count = all.ranks().count() > 1 ? thread_budget() : 0; count > 0; --count)
      servers_.emplace_back([this] { tbb::task_arena(1).execute([this] { serve(); }); });
  }

  ~State() {
    for (std::size_t count = servers_.size(); count > 0; --count) requests_.push(nullptr);
  }

  // Returns whether it is new.
  bool add(const Graph& graph) {
    if (number_of(graph)) return false;
    const std::lock_guard lock(mutex_);
    graphs_.push_back({graph});
    return true;
  }

  std::optional<std::uint32_t> number_of(const Graph& graph) {
    const std::lock_guard lock(mutex_);
    for (std::uint32_t number = 0; number < graphs_.size(); ++number) {
      if (graphs_[number].graph.offsets().data() == graph.offsets().data()) return number;
    }
    return std::nullopt;
  }

  // The graph, and the order of this rank's rows, which is made when it is first needed.
  std::pair<const Graph*, const RowOrder*> rows_for(const HopHead& head) {
    const std::lock_guard lock(mutex_);
    Served& served = graphs_.at(head.graph);
    if (head.has_order == 0) return {&served.graph, nullptr};
    std::vector<RowOrder::Rows> own;
    for (const NodeType& type : served.graph.types())
      own.push_back({shards.ranks().share(type.count).first, shards.ranks().share(type.count).count});
    return {&served.graph,
            &served.orders.try_emplace(head.order, served.graph, head.order, own).first->second};
  }

  Message answer(const Message& request) {
    const auto [graph, order] = rows_for(head_of_hop(request));
    return answer_hop(request, *graph, order, shards.message_maker());
  }

  void take(Message request, OnMessage reply) {
    requests_.push(std::make_shared<Request>(Request{std::move(request), std::move(reply)}));
  }

  FeatureShards& shards;
  StageClock waiting{"exchange"};
  StageClock serving{"sample"};

 private:
  struct Served {
    Graph graph;
    std::map<SamplerType, RowOrder> orders;
  };

  struct Request {
    Message message;
    OnMessage reply;
  };

  void serve() {
    for (std::shared_ptr<Request> request; requests_.pop(request), request;) {
      Message reply;  // An empty one tells the rank that asked of a failure.
      try {
        const StageClock::Work work(serving);
        reply = answer(request->message);
        shards.recycle(std::move(request->message));
      } catch (const std::exception& error) {
        spdlog::debug("{}", error.what());
      }
      request->reply(std::move(reply));
    }
  }

  std::mutex mutex_;
  std::deque<Served> graphs_;
  tbb::concurrent_bounded_queue<std::shared_ptr<Request>> requests_;
  std::vector<std::jthread> servers_;  // Last, so that they stop before anything they use is gone.
};

class EdgeShards::Source final : public NeighborSource {
 public:
  Source(State& state, const Sampling& sampling, HopHead head)
      : state_(state),
        sampling_(sampling),
        head_(head),
        orders_(ranks().count()),
        fetched_(relations().size()),
        roots_(*sampling.weighting) {
    head_.sampler = sampling.config.type;
    head_.reduction = sampling.weighting->reduction();
    head_.replace = sampling.config.replace ? 1 : 0;
    for (std::vector<HopOrder>& own : orders_) own.resize(relations().size());
  }

  void hide(std::size_t relation, NodeId source, NodeId target) override {
    order_for(relation, relations()[relation].target_type, target).hidden.push_back({source, target});
  }

  void show_all() override {
    for (std::vector<HopOrder>& own : orders_) {
      for (HopOrder& order : own) order.hidden.clear();
    }
  }

  // No device draws from sharded edges.
  void list_hidden(std::vector<HiddenEdge>& edges) override { edges.clear(); }

  void draw_hop(std::uint64_t step, std::size_t level, std::span<const HopTargets> targets,
                std::span<SampledEdges> edges) override {
    head_.lists_ids = sampling_.plan[level].edge_ids ? 1 : 0;
    const EdgeWeighting& weighting = *sampling_.weighting;
    const bool roots_change = level == 0 && weighting.is_symmetric() && !sampling_.has_times;
    if (roots_change) roots_.restore();
    start_orders(step, level);
    for (std::size_t relation = 0; relation < edges.size(); ++relation)
      order_rows(relation, targets[relations()[relation].target_type]);
    exchange(roots_change ? HopWants::edges_and_changed_roots : HopWants::edges,
             [&](const HopReplies& replies) {
               replies.merge_edges(sampling_, head_.lists_ids != 0, edges, fetched_, roots_);
             });
    if (weighting.is_symmetric() && sampling_.has_times) {
      start_orders(step, level);
      for (std::size_t relation = 0; relation < edges.size(); ++relation)
        order_sources(relation, targets[relations()[relation].target_type].times, edges[relation]);
      exchange(HopWants::source_roots,
               [&](const HopReplies& replies) { replies.merge_source_roots(fetched_); });
    }
    for (std::size_t relation = 0; relation < edges.size(); ++relation)
      weighting.apply({.adjacency = sampling_.graph->adjacency(relation),
                       .nodes = targets[relations()[relation].target_type].nodes,
                       .fanout = sampling_.fanout_at(level, relation),
                       .replace = sampling_.config.replace,
                       .inverse_roots = roots_.all(),
                       .fetched = &fetched_[relation]},
                      edges[relation]);
  }

 private:
  const Ranks& ranks() const { return state_.shards.ranks(); }
  const std::vector<Relation>& relations() const { return sampling_.graph->relations(); }

  HopOrder& order_for(std::size_t relation, std::size_t type, NodeId node) {
    return orders_[state_.shards.shard(type).owner_of(node, orders_.size())][relation];
  }

  void start_orders(std::uint64_t step, std::size_t level) {
    for (std::vector<HopOrder>& own : orders_) {
      for (std::size_t relation = 0; relation < own.size(); ++relation) {
        HopOrder& order = own[relation];
        order.stream = sampling_.stream_at(step, level, relation);
        order.fanout = sampling_.fanout_at(level, relation);
        order.rows.reset(0);
        order.nodes.reset(0);
        order.times.reset(0);
      }
    }
  }

  void order_rows(std::size_t relation, const HopTargets& targets) {
    for (std::uint32_t row = 0; row < targets.nodes.size(); ++row) {
      HopOrder& order = order_for(relation, relations()[relation].target_type, targets.nodes[row]);
      order.rows.push_back(row);
      order.nodes.push_back(targets.nodes[row]);
      if (!targets.times.empty()) order.times.push_back(targets.times[row]);
    }
  }

  // Each source is seen at the time of its row.
  void order_sources(std::size_t relation, std::span<const Time> times, const SampledEdges& edges) {
    fetched_[relation].source_roots.reset(edges.sources.size());
    for (std::size_t row = 0; row < edges.rows(); ++row) {
      const std::size_t end = edges.offsets[row + 1] - sampling_.weighting->spare();
      for (std::uint32_t entry = edges.offsets[row]; entry < end; ++entry) {
        HopOrder& order = order_for(relation, relations()[relation].source_type, edges.sources[entry]);
        order.rows.push_back(entry);
        order.nodes.push_back(edges.sources[entry]);
        order.times.push_back(times[row]);
      }
    }
  }

  void exchange(HopWants wants, FunctionRef<void(const HopReplies&)> merge) {
    head_.wants = wants;
    std::vector<Message> replies = ask_owners();
    merge({orders_, replies});
    for (Message& reply : replies) state_.shards.recycle(std::move(reply));
  }

  // This rank draws its own part while the others draw theirs.
  std::vector<Message> ask_owners() {
    const auto asks = [&](const HopOrder& order) {
      return !order.rows.empty() ||
             (head_.wants == HopWants::edges_and_changed_roots && !order.hidden.empty());
    };
    const auto request_to = [&](std::size_t rank) {
      return write_hop_request(head_, orders_[rank], state_.shards.message_maker());
    };
    std::vector<std::future<Message>> awaited(orders_.size());
    for (std::size_t rank = 0; rank < orders_.size(); ++rank) {
      if (rank != ranks().index() && std::ranges::any_of(orders_[rank], asks))
        awaited[rank] = state_.shards.ask(rank, request_to(rank));
    }
    std::vector<Message> replies(orders_.size());
    Message own = request_to(ranks().index());
    replies[ranks().index()] = state_.answer(own);
    state_.shards.recycle(std::move(own));
    const StageClock::Work work(state_.waiting);
    for (std::size_t rank = 0; rank < orders_.size(); ++rank) {
      if (awaited[rank].valid() && (replies[rank] = awaited[rank].get()).empty())
        throw ResourceError(fmt::format("rank {} has no room for the edges that were asked of it", rank),
                            "give it more memory, or lower train.batch_size or sampler.fanout");
    }
    return replies;
  }

  State& state_;
  const Sampling& sampling_;
  HopHead head_;
  std::vector<std::vector<HopOrder>> orders_;  // [rank][relation]
  std::vector<FetchedRows> fetched_;           // For each relation.
  BatchRoots roots_;
};

EdgeShards::EdgeShards(FeatureShards& shards) : state_(std::make_unique<State>(shards)) {}
EdgeShards::~EdgeShards() = default;

void EdgeShards::attach(FeatureShards& shards, const Graph& graph) {
  const auto edges = std::make_shared<EdgeShards>(shards);
  shards.attach(edges, [state = edges->state_.get()](Message request, OnMessage reply) {
    state->take(std::move(request), std::move(reply));
  });
  edges->add(graph);
}

EdgeShards* EdgeShards::of(const Dataset& dataset) {
  return dataset.shards ? dataset.shards->edges() : nullptr;
}

void EdgeShards::add(const Graph& graph) {
  for (const std::string_view bytes :
       {bytes_of<EdgeOffset>(graph.offsets()), bytes_of<NodeId>(graph.sources()),
        bytes_of<float>(graph.weights()), bytes_of<Time>(graph.times()), bytes_of<EdgeId>(graph.ids())})
    release_mapped_pages(bytes);
  if (state_->add(graph)) state_->shards.ranks().gather(0);  // No rank may ask before all can answer.
}

void EdgeShards::redirect(Sampling& sampling, std::optional<SamplerType> order) {
  const HopHead head = {.graph = state_->number_of(*sampling.graph).value(),
                        .order = order.value_or(SamplerType::uniform),
                        .has_order = order ? 1U : 0U};
  state_->rows_for(head);
  sampling.new_source = [this, head](const Sampling& own) {
    return std::make_unique<Source>(*state_, own, head);
  };
}

std::size_t EdgeShards::own_bytes(const Graph& graph) const {
  std::size_t edges = 0;
  for (std::size_t relation = 0; relation < graph.relations().size(); ++relation) {
    const Adjacency adjacency = graph.adjacency(relation);
    const Share own =
        state_->shards.ranks().share(graph.types()[graph.relations()[relation].target_type].count);
    for (NodeId node = low_word(own.first); node < own.end(); ++node) edges += adjacency.degree(node);
  }
  return edges == 0 ? 0 : edge_bytes(graph) / graph.edge_count() * edges;
}

const StageClock& EdgeShards::waiting() const { return state_->waiting; }
const StageClock& EdgeShards::serving() const { return state_->serving; }

std::size_t edge_bytes(const Graph& graph) {
  return graph.sources().size_bytes() + graph.weights().size_bytes() + graph.times().size_bytes() +
         graph.ids().size_bytes();
}

}  // namespace gnntrain
