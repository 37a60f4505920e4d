#include "task/links/link_split.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/block_placer.h"
#include "base/parallel.h"
#include "base/random.h"
#include "dataset/table_schema.h"
#include "dataset/timed/time_split.h"
#include "graph/subgraph.h"
#include "io/spill.h"
#include "task/links/link_record.h"
#include "task/links/link_relations.h"
#include "task/links/listed_split.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

Graph without_times(const Graph& graph) {
  return {graph.types(), graph.relations(), graph.offsets(), graph.sources(), graph.weights(), {},
          graph.ids()};
}

LinkSplit choose_split(const Dataset& dataset, const TaskRequest& request) {
  const std::optional<SplitConfig>& split = request.data.split;
  if (split && !split->index) {
    if (!dataset.links.sides.empty() && !request.predicts)
      spdlog::info("data.split is set, so it replaces the links' own split");
    return split->per_source            ? LinkSplit::per_source
           : split->by == SplitBy::time ? LinkSplit::time
                                        : LinkSplit::random;
  }
  if (!dataset.links.sides.empty() || (request.predicts && !dataset.links.sources.empty()))
    return LinkSplit::own;
  if (!split || request.predicts) return LinkSplit::random;
  throw ConfigError(request.data.origin.of("split.index"),
                    "data.split.index is set, but these data have no split of their links",
                    "set data.split.train and data.split.val instead");
}

// Whether the data name the nodes of a type apart from their edges.
bool lists_nodes(const Dataset& dataset, const DataConfig& data, std::size_t type) {
  if (data.path) return dataset.features[type].width() > 0;
  return std::ranges::any_of(schema_of(data).nodes, [&](const TableSchema::Nodes& nodes) {
    return nodes.name == dataset.graph.types()[type].name && !nodes.config->path.empty();
  });
}

class LinkSplitter {
 public:
  LinkSplitter(const Dataset& dataset, const TaskRequest& request)
      : request_(request),
        graph_(dataset.graph),
        trains_on_all_(request.predicts || request.data.use.trains_on_all),
        shares_(trains_on_all_ ? SplitConfig{1, 0} : request.data.split.value_or(SplitConfig())),
        stream_(random_stream(request.seed, Purpose::split)),
        links_{.relation = choose_relation(graph_, request.data.use),
               .repeats = request.config.links.repeats ||
                          (dataset.links.is_benchmark() && !dataset.links.times.empty()),
               .split = choose_split(dataset, request),
               .stored_metric = dataset.links.metric,
               .stored_edges = graph_.edge_count()},
        adjacency_(graph_.adjacency(links_.relation)),
        has_times_(has_times(graph_, links_.relation)),
        has_edge_features_(!dataset.edge_features.empty()),
        is_listed_(links_.repeats || links_.split == LinkSplit::own ||
                   links_.split == LinkSplit::per_source) {
    const Relation& relation = graph_.relations()[links_.relation];
    links_.source_type = relation.source_type;
    links_.target_type = relation.target_type;
    links_.sources = graph_.types()[relation.source_type];
    links_.targets = graph_.types()[relation.target_type];
    links_.undirected = links_.is_within_type() && is_symmetric(graph_, links_.relation);
    links_.in_time_order = links_.split == LinkSplit::time;
    links_.supervision = find_supervision(graph_, links_.relation);
    links_.sources_by_id = NodesById(id_hashes(dataset, links_.source_type));
    links_.targets_by_id =
        links_.is_within_type() ? links_.sources_by_id : NodesById(id_hashes(dataset, links_.target_type));
  }

  Links run(Dataset& dataset) {
    check_times(dataset);
    if (is_listed_) {
      cuts_ = split_listed_links(dataset, request_, links_);
    } else {
      if (links_.split == LinkSplit::time && !trains_on_all_) find_cuts(dataset.time_unit);
      list_links();
    }
    check_training_links();
    if (request_.config.links.repeats && links_.interleaves_times() && !request_.predicts) {
      throw ConfigError(request_.config.origin.of("repeats"),
                        "task.repeats is set, but some training links are later than held-out ones",
                        "set data.split.by to time");
    }
    const bool are_rows_links = graph_.is_plain() && links_.undirected && !has_repeats_ && !is_listed_;
    if (!are_rows_links) {
      links_.known = links_.index(std::array<const LinkList*, 3>{&links_.train, &links_.val, &links_.test});
      links_.trained = links_.index(std::array<const LinkList*, 1>{&links_.train});
    }
    Graph trained = graph_of(links_.trained);
    if (are_rows_links) {
      links_.known = {graph_.offsets(), graph_.sources()};
      links_.trained = {trained.offsets(), trained.sources()};
    }
    if (request_.trained_on != nullptr && !request_.predicts)
      leave_out_links(links_, dataset, *request_.trained_on);
    if (links_.split == LinkSplit::per_source && links_.val.size() > 0)
      links_.graph_of_test =
          graph_of(links_.index(std::array<const LinkList*, 2>{&links_.train, &links_.val}));
    if (links_.looks_ahead() && !request_.predicts &&
        !lists_nodes(dataset, request_.data, links_.target_type)) {
      links_.unlisted_targets = find_lone_nodes(trained, links_.target_type, links_.supervision);
      links_.new_targets = find_lone_nodes(trained, links_.target_type, {});
    }
    // An earlier time of a pair that repeats is fair evidence, and a link's own time hides the link.
    if (links_.repeats && links_.has_times())
      std::erase_if(links_.supervision,
                    [&](const SupervisionEdges& each) { return has_times(graph_, each.relation); });
    dataset.graph = std::move(trained);
    dataset.links = {};
    dataset.labelled_type = links_.target_type;
    return std::move(links_);
  }

 private:
  void check_times(const Dataset& dataset) const {
    const bool is_by_time = links_.split == LinkSplit::time || links_.split == LinkSplit::per_source;
    const Place place =
        is_by_time ? request_.data.origin.of("split.by") : request_.config.origin.of("repeats");
    if (!has_times_ && !trains_on_all_ && (is_by_time || (links_.repeats && !links_.is_benchmark()))) {
      throw ConfigError(place,
                        fmt::format("{}, but the links have no times",
                                    is_by_time ? "data.split.by is time" : "task.repeats is set"),
                        "name their column in the `time` of the edge table");
    }
    if (links_.repeats && links_.split == LinkSplit::random && !request_.predicts)
      throw ConfigError(place, "task.repeats needs a split by time", "set data.split.by to time");
    if (is_listed_ && dataset.links.sources.empty() && graph_.edge_count() > 0) {
      throw ConfigError(
          request_.data.use.target_place,
          "repeats and a split by source go by the rows of a table, and the target is none's own",
          "set task.target to an edge type that data.edge_types lists");
    }
  }

  // Calls `visit(piece, edge, link)` for each link, in order within each piece of kRows targets.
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
            visit(begin / kRows, edge, Link{source, target});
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

  void find_cuts(TimeUnit unit) {
    std::vector<std::size_t> places(divide_up(links_.targets.count, kRows) + 1);
    for_each_link([&](std::size_t piece, EdgeOffset, Link) { ++places[piece + 1]; });
    std::partial_sum(places.begin(), places.end(), places.begin());
    Array<Time> times(places.back());
    for_each_link([&](std::size_t piece, EdgeOffset edge, Link link) {
      times[places[piece]++] = time_of(edge, link.target);
    });
    cuts_ = find_time_cuts(times, shares_, unit, request_.data.origin);
  }

  bool is_late(Time time) const { return cuts_.side_of(time) != Split::train; }

  Split side_of(Link link, Time time) const {
    if (links_.split == LinkSplit::time) return cuts_.side_of(time);
    const double draw = links_.draw_for(link, stream_);
    return draw < shares_.train                 ? Split::train
           : draw < shares_.train + shares_.val ? Split::val
                                                : Split::test;
  }

  // They are counted first, so that all that is large is a whole array, which may be spilled.
  void list_links() {
    const std::array lists = {&links_.train, &links_.val, &links_.test};
    Array<std::uint8_t> list_of(graph_.edge_count());
    std::vector<std::array<std::size_t, 3>> places(divide_up(links_.targets.count, kRows));
    for_each_link([&](std::size_t piece, EdgeOffset edge, Link link) {
      const Split side =
          side_of(link, links_.split == LinkSplit::time ? time_of(edge, link.target) : kAlways);
      ++places[piece][list_of[edge] = side == Split::train ? 0 : side == Split::val ? 1 : 2];
    });
    for (std::size_t list = 0; list < lists.size(); ++list) {
      std::size_t count = 0;
      for (auto& piece : places) count += std::exchange(piece[list], count);
      *lists[list] = {Array<Link>(count), Array<Time>(has_times_ ? count : 0)};
    }
    for_each_link([&](std::size_t piece, EdgeOffset edge, Link link) {
      LinkList& list = *lists[list_of[edge]];
      const std::size_t place = places[piece][list_of[edge]]++;
      list.pairs[place] = link;
      if (has_times_) list.times[place] = time_of(edge, link.target);
    });
  }

  void check_training_links() const {
    const std::size_t held_out = links_.val.size() + links_.test.size();
    if (links_.train.size() > UINT32_MAX) {
      throw DataError(
          fmt::format("{} links are for training, and the most is {}", links_.train.size(), UINT32_MAX),
          "lower data.split.train");
    }
    if (links_.train.size() > 0) return;
    if (links_.split == LinkSplit::own)
      throw DataError("the links' own split has none for training",
                      "check the edge table's `path` or `split`");
    if (held_out == 0)
      throw DataError("there is no edge between two different nodes to learn from",
                      "check the edge table, and task.target");
    throw DataError(fmt::format("the training split is empty: a share of {} took none of the {} links",
                                shares_.train, held_out),
                    links_.split == LinkSplit::time
                        ? "links of one time stay together, so raise data.split.train, or give finer times"
                        : "raise data.split.train");
  }

  // Without the edges that would give away any links but those that are `seen`.
  Graph graph_of(const LinkedTargets& seen) const {
    const Graph graph = keep_edges(graph_, kept_edges(seen));
    return links_.split == LinkSplit::per_source ? without_times(graph) : graph;
  }

  Array<std::uint8_t> kept_edges(const LinkedTargets& seen) const {
    const auto is_unseen = [&](Link link) {
      return std::ranges::binary_search(adjacency_.neighbors(link.target), link.source) &&
             (is_listed_ ? !seen.has(link)
                         : side_of(link, time_of(adjacency_.find(link.source, link.target).first,
                                                 link.target)) != Split::train);
    };
    Array<std::uint8_t> kept(graph_.edge_count());
    for (std::size_t relation = 0; relation < graph_.relations().size(); ++relation) {
      const Adjacency adjacency = graph_.adjacency(relation);
      const auto own_edges = std::ranges::find(links_.supervision, relation, &SupervisionEdges::relation);
      const auto is_held_out = [&](Link edge) {
        if (own_edges == links_.supervision.end() || links_.is_loop(edge)) return false;
        if (relation == links_.relation && is_listed_) return !seen.has(edge);
        if (relation == links_.relation)
          return links_.split == LinkSplit::random && side_of(edge, kAlways) != Split::train;
        return (own_edges->forward && is_unseen(edge)) ||
               (own_edges->backward && is_unseen({edge.target, edge.source}));
      };
      // A later copy of a pair's edge may be a held-out link, unless the times have removed those.
      const bool keeps_copies = !is_listed_ || own_edges == links_.supervision.end() ||
                                (links_.repeats && links_.in_time_order && has_edge_features_);
      parallel_ranges(
          graph_.types()[graph_.relations()[relation].target_type].count, kRows,
          [&](std::size_t begin, std::size_t end) {
            for (NodeId node = low_word(begin); node < end; ++node) {
              for (EdgeOffset edge = adjacency.bounds(node)[0]; edge < adjacency.bounds(node)[1]; ++edge) {
                const bool is_future = adjacency.times != nullptr && is_late(adjacency.times[edge]);
                const bool is_copy = !keeps_copies && edge > adjacency.bounds(node)[0] &&
                                     adjacency.sources[edge] == adjacency.sources[edge - 1];
                kept[edge] = is_future || is_copy || is_held_out({adjacency.sources[edge], node}) ? 0 : 1;
              }
            }
          });
    }
    return kept;
  }

  const TaskRequest& request_;
  const Graph& graph_;
  bool trains_on_all_;
  SplitConfig shares_;
  RandomKey stream_;
  Links links_;
  Adjacency adjacency_;
  bool has_times_;
  bool has_edge_features_;
  bool is_listed_;  // The links come from the rows of their table, not from the graph.
  std::atomic<bool> has_repeats_ = false;
  TimeCuts cuts_;
};

}  // namespace

Links split_links(Dataset& dataset, const TaskRequest& request) {
  // Counting reads all the links at random, so too many are refused now, and not after hours on the disk.
  const bool may_count = request.model.overlap.value_or(true);
  const KeepInMemory keep(may_count ? "the links that model.overlap counts" : nullptr);
  constexpr std::size_t kBytesForAnEdge = 40;  // In the lists, their graph and the baseline of counting.
  const PreferDisk on_disk(request.shards_edges ||
                           !SpillScope::has_room_for(kBytesForAnEdge * dataset.graph.edge_count()));
  Links links = LinkSplitter(dataset, request).run(dataset);
  if (links.are_on_disk())
    spdlog::info("the links lie in scratch files, and are read from there as they are needed");
  return links;
}

}  // namespace gnntrain
