#include "dataset/link_split.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/random.h"
#include "dataset/link_relations.h"
#include "dataset/trained_on.h"
#include "graph/subgraph.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRows = 4096;

class LinkSplitter {
 public:
  LinkSplitter(const Dataset& dataset, const DataRequest& data, std::uint64_t seed)
      : graph_(dataset.graph),
        shares_(data.use.holds_out_links ? data.split.value_or(SplitConfig()) : SplitConfig{1, 0}),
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
    links_.carriers = find_carriers(graph_, links_.relation);
    for (NodeId node = 0; adjacency_.times != nullptr && node < links_.targets.count && !has_times_; ++node) {
      has_times_ = adjacency_.degree(node) > 0 && adjacency_.times[*adjacency_.bounds(node)] != kAlways;
    }
    links_.sources_by_id = NodesById(id_hashes(dataset, links_.source_type));
    links_.targets_by_id =
        links_.is_within_type() ? links_.sources_by_id : NodesById(id_hashes(dataset, links_.target_type));
    if (links_.split_by_time) find_cuts(data);
  }

  void run(Dataset& dataset, const TrainedOn* trained_on) {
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
    dataset.links = std::make_shared<const Links>(std::move(links_));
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

  void find_cuts(const DataRequest& data) {
    if (!has_times_) {
      throw ConfigError(data.origin.of("split.by"), "data.split.by is time, but the links have no times",
                        "name their column in the `time` of the edge table");
    }
    std::vector<std::vector<Time>> pieces(divide_up(links_.targets.count, kRows));
    for_each_link([&](std::size_t piece, Link, Time time) { pieces[piece].push_back(time); });
    std::vector<Time> times;
    for (const std::vector<Time>& piece : pieces) times.insert(times.end(), piece.begin(), piece.end());
    const auto cut = [&](double share) -> std::optional<Time> {
      const auto place =
          times.begin() + std::min<std::ptrdiff_t>(std::llround(share * static_cast<double>(times.size())),
                                                   std::ssize(times));
      std::ranges::nth_element(times, place);
      return place == times.end() ? std::nullopt : std::optional(*place);
    };
    val_start_ = cut(shares_.train);
    test_start_ = cut(shares_.train + shares_.val);
  }

  bool is_late(Time time) const { return val_start_ && time >= *val_start_; }

  Side side_of(Link link, Time time) const {
    if (links_.split_by_time)
      return !is_late(time) ? Side::train : test_start_ && time >= *test_start_ ? Side::test : Side::val;
    std::uint64_t first = links_.sources_by_id.hashes[link.source];
    std::uint64_t second = links_.targets_by_id.hashes[link.target];
    if (links_.is_within_type() && first > second) std::swap(first, second);
    const double draw = unit_interval(random_words(stream_, low_word(first), high_word(first), second)[0]);
    return draw < shares_.train ? Side::train : draw < shares_.train + shares_.val ? Side::val : Side::test;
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
        links_.carriers.size() > 1 ? links_.index(std::array{&links_.val, &links_.test}) : LinkedTargets();
    Array<std::uint8_t> kept(graph_.edge_count());
    for (std::size_t relation = 0; relation < graph_.relations().size(); ++relation) {
      const Adjacency adjacency = graph_.adjacency(relation);
      const auto carrier = std::ranges::find(links_.carriers, relation, &Carrier::relation);
      const auto is_held_out = [&](Link edge) {
        if (carrier == links_.carriers.end() || links_.is_loop(edge)) return false;
        if (relation == links_.relation)
          return !links_.split_by_time && side_of(edge, kAlways) != Side::train;
        return (carrier->forward && held_out.has(edge)) ||
               (carrier->backward && held_out.has({edge.target, edge.source}));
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
  std::optional<Time> val_start_;
  std::optional<Time> test_start_;
};

}  // namespace

void split_links(Dataset& dataset, const DataRequest& data, std::uint64_t seed) {
  LinkSplitter(dataset, data, seed).run(dataset, data.use.holds_out_links ? data.use.trained_on : nullptr);
}

}  // namespace gnntrain
