#include "task/links/link_split.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/random.h"
#include "dataset/table_schema.h"
#include "dataset/timed/time_split.h"
#include "graph/subgraph.h"
#include "io/cell_text.h"
#include "task/trained_on.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

// The sum of `count(edge)` over the relation's distinct edges, modulo 2^64.
template <class Count>
std::uint64_t sum_over_edges(const Graph& graph, std::size_t relation, const Count& count) {
  const Adjacency adjacency = graph.adjacency(relation);
  std::atomic<std::uint64_t> total = 0;
  parallel_ranges(graph.types()[graph.relations()[relation].target_type].count, kRows,
                  [&](std::size_t begin, std::size_t end) {
                    std::uint64_t sum = 0;
                    for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
                      const std::span<const NodeId> row = adjacency.neighbors(node);
                      for (std::size_t at = 0; at < row.size(); ++at) {
                        if (at == 0 || row[at] != row[at - 1]) sum += count(Link{row[at], node});
                      }
                    }
                    total += sum;
                  });
  return total;
}

bool is_added_reverse(const Graph& graph, const Relation& relation) {
  return std::ranges::any_of(
      graph.relations(), [&](const Relation& other) { return relation.name == reverse_name(other.name); });
}

bool has_times(const Graph& graph, std::size_t relation) {
  const Adjacency adjacency = graph.adjacency(relation);
  for (NodeId node = 0;
       adjacency.times != nullptr && node < graph.types()[graph.relations()[relation].target_type].count;
       ++node) {
    if (adjacency.degree(node) > 0) return adjacency.times[*adjacency.bounds(node)] != kAlways;
  }
  return false;
}

// The share of a relation's edges whose two nodes `other` joins, in a direction that the carrier has.
double share_in(const Graph& graph, std::size_t relation, std::size_t other,
                const SupervisionEdges& own_edges, double edges) {
  const Adjacency adjacency = graph.adjacency(other);
  const auto joins = [&](NodeId source, NodeId target) {
    return std::ranges::binary_search(adjacency.neighbors(target), source);
  };
  return static_cast<double>(sum_over_edges(graph, relation,
                                            [&](Link edge) {
                                              return (own_edges.forward && joins(edge.source, edge.target)) ||
                                                             (own_edges.backward &&
                                                              joins(edge.target, edge.source))
                                                         ? 1U
                                                         : 0U;
                                            })) /
         std::max(edges, 1.0);
}

bool gives_away(const Graph& graph, std::size_t relation, const SupervisionEdges& own_edges) {
  const auto count = [&](std::size_t each) {
    return static_cast<double>(sum_over_edges(graph, each, [](Link) { return 1U; }));
  };
  const double edges = count(own_edges.relation);
  if (share_in(graph, own_edges.relation, relation, own_edges, edges) > 0.9) return true;
  if (has_times(graph, relation) && has_times(graph, own_edges.relation)) return false;
  const Relation& own = graph.relations()[relation];
  const double pairs = static_cast<double>(graph.types()[own.source_type].count) *
                       static_cast<double>(graph.types()[own.target_type].count);
  const double by_chance = std::min(0.9, (own_edges.forward && own_edges.backward ? 4 : 2) * edges / pairs);
  return share_in(graph, relation, own_edges.relation, own_edges, count(relation)) > by_chance + 0.01;
}

void leave_out_links(Links& links, const Dataset& dataset, const TrainedOn& trained_on) {
  const EdgeKeys key_of(dataset, links.relation);
  const std::size_t held_out = links.val.size() + links.test.size();
  for (LinkList* list : {&links.val, &links.test}) {
    LinkList unseen;
    for (std::size_t at = 0; at < list->size(); ++at) {
      if (trained_on.has(key_of(list->pairs[at].source, list->pairs[at].target))) continue;
      unseen.pairs.push_back(list->pairs[at]);
      if (!list->times.empty()) unseen.times.push_back(list->times[at]);
    }
    *list = std::move(unseen);
  }
  warn_of_left_out(held_out - links.val.size() - links.test.size(), held_out, "links");
}

class LinkSplitter {
 public:
  LinkSplitter(const Dataset& dataset, const DataRequest& data, const SplitConfig& shares, std::uint64_t seed)
      : graph_(dataset.graph),
        shares_(shares),
        stream_(random_stream(seed, Purpose::split)),
        links_{.relation = choose_relation(graph_, data.use),
               .split_by_time = shares_.by == SplitBy::time,
               .stored_edges = graph_.edge_count()},
        adjacency_(graph_.adjacency(links_.relation)) {
    const Relation& relation = graph_.relations()[links_.relation];
    links_.source_type = relation.source_type;
    links_.target_type = relation.target_type;
    links_.sources = graph_.types()[relation.source_type];
    links_.targets = graph_.types()[relation.target_type];
    links_.undirected = links_.is_within_type() && is_symmetric(graph_, links_.relation);
    links_.supervision = find_supervision(graph_, links_.relation);
    for (NodeId node = 0; adjacency_.times != nullptr && node < links_.targets.count && !has_times_; ++node) {
      has_times_ = adjacency_.degree(node) > 0 && adjacency_.times[*adjacency_.bounds(node)] != kAlways;
    }
    links_.sources_by_id = NodesById(id_hashes(dataset, links_.source_type));
    links_.targets_by_id =
        links_.is_within_type() ? links_.sources_by_id : NodesById(id_hashes(dataset, links_.target_type));
    if (links_.split_by_time) find_cuts(data, dataset.time_unit);
  }

  Links run(Dataset& dataset, const TrainedOn* trained_on) {
    list_links();
    check_training_links();
    Graph trained = keep_edges(graph_, kept_edges());
    if (graph_.is_plain() && links_.undirected && !has_repeats_) {
      links_.known = {graph_.offsets(), graph_.sources()};
      links_.trained = {trained.offsets(), trained.sources()};
    } else {
      links_.known = links_.index(std::array<const LinkList*, 3>{&links_.train, &links_.val, &links_.test});
      links_.trained = links_.index(std::array<const LinkList*, 1>{&links_.train});
    }
    if (trained_on != nullptr) leave_out_links(links_, dataset, *trained_on);
    dataset.graph = std::move(trained);
    dataset.labelled_type = links_.target_type;
    return std::move(links_);
  }

 private:
  // Calls `visit(piece, link, time)` for each link, in order within each piece of kRows targets.
  template <class Visit>
  void for_each_link(const Visit& visit) {
    parallel_ranges(links_.targets.count, kRows, [&](std::size_t begin, std::size_t end) {
      for (NodeId target = low_word(begin); target < end; ++target) {
        const EdgeOffset* bounds = adjacency_.bounds(target);
        for (EdgeOffset edge = bounds[0]; edge < bounds[1]; ++edge) {
          const NodeId source = adjacency_.sources[edge];
          if (edge > bounds[0] && source == adjacency_.sources[edge - 1]) {
            has_repeats_ = true;
          } else if (!links_.is_loop({source, target}) && (!links_.undirected || source < target)) {
            visit(begin / kRows, Link{source, target}, time_of(edge, target));
          }
        }
      }
    });
  }

  // That of the link, for any of its edges.
  Time time_of(EdgeOffset edge, NodeId target) const {
    if (!has_times_) return kAlways;
    const NodeId source = adjacency_.sources[edge];
    const Time time = adjacency_.times[adjacency_.find(source, target).first];
    return links_.undirected ? std::min(time, adjacency_.times[adjacency_.find(target, source).first]) : time;
  }

  void find_cuts(const DataRequest& data, TimeUnit unit) {
    if (!has_times_) {
      throw ConfigError(data.origin.of("split.by"), "data.split.by is time, but the links have no times",
                        "name their column in the `time` of the edge table");
    }
    std::vector<std::vector<Time>> pieces(divide_up(links_.targets.count, kRows));
    for_each_link([&](std::size_t piece, Link, Time time) { pieces[piece].push_back(time); });
    std::vector<Time> times;
    for (const std::vector<Time>& piece : pieces) times.insert(times.end(), piece.begin(), piece.end());
    cuts_ = find_time_cuts(std::move(times), shares_, unit, data.origin);
  }

  bool is_late(Time time) const { return cuts_.side_of(time) != Split::train; }

  Split side_of(Link link, Time time) const {
    if (links_.split_by_time) return cuts_.side_of(time);
    std::uint64_t first = links_.sources_by_id.hashes[link.source];
    std::uint64_t second = links_.targets_by_id.hashes[link.target];
    if (links_.is_within_type() && first > second) std::swap(first, second);
    const double draw = unit_interval(random_words(stream_, low_word(first), high_word(first), second)[0]);
    return draw < shares_.train                 ? Split::train
           : draw < shares_.train + shares_.val ? Split::val
                                                : Split::test;
  }

  void list_links() {
    std::vector<std::array<LinkList, 3>> pieces(divide_up(links_.targets.count, kRows));
    for_each_link([&](std::size_t piece, Link link, Time time) {
      LinkList& list = pieces[piece][static_cast<std::size_t>(side_of(link, time)) - 1];
      list.pairs.push_back(link);
      if (has_times_) list.times.push_back(time);
    });
    const std::array sides = {&links_.train, &links_.val, &links_.test};
    for (std::size_t side = 0; side < sides.size(); ++side) {
      std::size_t count = 0;
      for (const auto& piece : pieces) count += piece[side].size();
      *sides[side] = {Array<Link>(count), Array<Time>(has_times_ ? count : 0)};
      Link* pairs = sides[side]->pairs.data();
      Time* times = sides[side]->times.data();
      for (auto& piece : pieces) {
        const LinkList list = std::move(piece[side]);
        pairs = std::ranges::copy(list.pairs, pairs).out;
        times = std::ranges::copy(list.times, times).out;
      }
    }
  }

  void check_training_links() const {
    const std::size_t held_out = links_.val.size() + links_.test.size();
    if (links_.train.size() > UINT32_MAX) {
      throw DataError(
          fmt::format("{} links are for training, and the most is {}", links_.train.size(), UINT32_MAX),
          "lower data.split.train");
    }
    if (links_.train.size() > 0) return;
    if (held_out == 0)
      throw DataError("there is no edge between two different nodes to learn from",
                      "check the edge table, and task.target");
    throw DataError(fmt::format("the training split is empty: a share of {} took none of the {} links",
                                shares_.train, held_out),
                    links_.split_by_time
                        ? "links of one time stay together, so raise data.split.train, or give finer times"
                        : "raise data.split.train");
  }

  Array<std::uint8_t> kept_edges() const {
    const LinkedTargets held_out =
        links_.supervision.size() > 1 ? links_.index(std::array{&links_.val, &links_.test}) : LinkedTargets();
    Array<std::uint8_t> kept(graph_.edge_count());
    for (std::size_t relation = 0; relation < graph_.relations().size(); ++relation) {
      const Adjacency adjacency = graph_.adjacency(relation);
      const auto own_edges = std::ranges::find(links_.supervision, relation, &SupervisionEdges::relation);
      const auto is_held_out = [&](Link edge) {
        if (own_edges == links_.supervision.end() || links_.is_loop(edge)) return false;
        if (relation == links_.relation)
          return !links_.split_by_time && side_of(edge, kAlways) != Split::train;
        return (own_edges->forward && held_out.has(edge)) ||
               (own_edges->backward && held_out.has({edge.target, edge.source}));
      };
      parallel_ranges(
          graph_.types()[graph_.relations()[relation].target_type].count, kRows,
          [&](std::size_t begin, std::size_t end) {
            for (NodeId node = low_word(begin); node < end; ++node) {
              for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
                const bool is_future = adjacency.times != nullptr && is_late(adjacency.times[edge]);
                kept[edge] = is_future || is_held_out({adjacency.sources[edge], node}) ? 0 : 1;
              }
            }
          });
    }
    return kept;
  }

  const Graph& graph_;
  SplitConfig shares_;
  RandomKey stream_;
  Links links_;
  Adjacency adjacency_;
  bool has_times_ = false;
  std::atomic<bool> has_repeats_ = false;
  TimeCuts cuts_;
};

}  // namespace

std::size_t choose_relation(const Graph& graph, const DataUse& use) {
  std::vector<std::string> names;
  std::vector<std::size_t> listed;
  for (const Relation& relation : graph.relations()) {
    if (relation.name == use.target) return names.size();
    if (!is_added_reverse(graph, relation)) listed.push_back(names.size());
    names.push_back(relation.name);
  }
  if (!use.target && listed.size() == 1) return listed[0];
  throw ConfigError(use.target_place,
                    use.target ? fmt::format("the target is {}, which is no edge type", quote(*use.target))
                               : "there are several types of edge to predict",
                    fmt::format("set task.target to one of {}", fmt::join(names, ", ")));
}

// The hashes of an edge and of its reverse cancel. An asymmetric list sums to zero once in 2^64.
bool is_symmetric(const Graph& graph, std::size_t relation) {
  const auto hash = [](Link edge) { return XXH3_64bits(&edge, sizeof edge); };
  return sum_over_edges(graph, relation, [&](Link edge) {
           return hash(edge) - hash({edge.target, edge.source});
         }) == 0;
}

std::vector<SupervisionEdges> find_supervision(const Graph& graph, std::size_t relation) {
  const Relation& own = graph.relations()[relation];
  std::vector<SupervisionEdges> supervision;
  for (std::size_t index = 0; index < graph.relations().size(); ++index) {
    const Relation& other = graph.relations()[index];
    const SupervisionEdges own_edges = {
        index, other.source_type == own.source_type && other.target_type == own.target_type,
        other.source_type == own.target_type && other.target_type == own.source_type};
    if (!own_edges.forward && !own_edges.backward) continue;
    if (index != relation) {
      if (!gives_away(graph, relation, own_edges)) continue;
      if (!is_added_reverse(graph, other))
        spdlog::info("the edges of {} repeat those of {}, so they are held out and hidden with them",
                     other.name, own.name);
    }

    supervision.push_back(own_edges);
  }
  return supervision;
}

Links split_links(Dataset& dataset, const TaskRequest& request) {
  const SplitConfig shares =
      request.predicts ? SplitConfig{1, 0} : request.data.split.value_or(SplitConfig());
  return LinkSplitter(dataset, request.data, shares, request.seed)
      .run(dataset, request.predicts ? nullptr : request.trained_on);
}

}  // namespace gnntrain
