#include "task/timed/candidates.h"

#include <algorithm>
#include <array>
#include <utility>

#include "table/time_span.h"
#include "task/timed/history.h"

namespace gnntrain {

PopularItems find_popular_items(const Dataset& dataset, std::span<const Time> times, Time window,
                                std::size_t count) {
  const Events& events = dataset.timed.events;
  const std::size_t items = dataset.graph.types()[events.item_type].count;
  std::vector<std::uint32_t> owners(items);
  std::vector<NodeId> last_owner(items);
  PopularItems popular;
  for (const Time time : times) {
    if (popular.contains(time)) continue;
    const auto is_there = [&](NodeId item) {
      return item != kNoNode && dataset.timed.time_of(events.item_type, item) < time;
    };
    std::vector<NodeId> seen;
    for (NodeId owner = 0; owner + 1 < events.offsets.size(); ++owner) {
      const std::size_t end = events.place_of(owner, time);
      for (std::size_t at = events.place_of(owner, earlier_by(time, window)); at < end; ++at) {
        const NodeId item = events.items[at];
        if (events.counts[at] == 0 || !is_there(item) || (owners[item] > 0 && last_owner[item] == owner))
          continue;
        if (owners[item]++ == 0) seen.push_back(item);
        last_owner[item] = owner;
      }
    }
    std::ranges::sort(
        seen, [&](NodeId a, NodeId b) { return owners[a] != owners[b] ? owners[a] > owners[b] : a < b; });
    std::vector<NodeId>& best = popular[time];
    std::copy_n(seen.begin(), std::min(count, seen.size()), std::back_inserter(best));
    for (NodeId item = 0; best.size() < count && item < items && is_there(item); ++item) {
      if (owners[item] == 0) best.push_back(item);
    }
    for (const NodeId item : seen) owners[item] = 0;
  }
  return popular;
}

std::vector<bool> ShownEvents::shown_in(const Graph& graph) const {
  const auto between = [&](std::size_t source_type, std::size_t target_type) {
    std::vector<Adjacency> found;
    for (std::size_t index = 0; index < graph.relations().size(); ++index) {
      const Relation& relation = graph.relations()[index];
      if (relation.source_type == source_type && relation.target_type == target_type)
        found.push_back(graph.adjacency(index));
    }
    return found;
  };
  std::vector<bool> shown(events_.times.size());
  const auto mark = [&](NodeId owner, Time time, NodeId item) {
    for (std::size_t at = events_.place_of(owner, time);
         at < events_.offsets[owner + 1] && events_.times[at] == time; ++at)
      shown[at] = shown[at] || events_.items[at] == item;
  };
  for (std::size_t type = 0; type < graph.types().size(); ++type) {
    const std::vector<Adjacency> to_items = between(events_.item_type, type);
    for (const Adjacency& own : between(type, events_.owner_type)) {
      for (NodeId owner = 0; own.times != nullptr && owner + 1 < events_.offsets.size(); ++owner) {
        for (EdgeOffset edge = own.bounds(owner)[0]; edge < own.bounds(owner)[1]; ++edge) {
          if (type == events_.item_type) {
            mark(owner, own.times[edge], own.sources[edge]);
            continue;
          }
          for (const Adjacency& of_row : to_items) {
            for (const NodeId item : of_row.neighbors(own.sources[edge])) mark(owner, own.times[edge], item);
          }
        }
      }
    }
  }
  return shown;
}

SharedArray<NodeId> ShownEvents::items_left_in(const Graph& graph) const {
  const std::vector<bool> shown = shown_in(graph);
  Array<NodeId> items = Array<NodeId>::copy_of(events_.items);
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (were_shown_[at] && !shown[at]) items[at] = kNoNode;
  }
  return items;
}

Candidates::Candidates(const Dataset& dataset, Time window)
    : timed_(dataset.timed),
      window_(static_cast<double>(window)),
      items_(dataset.graph.types()[timed_.events.item_type].count,
             IdMap::kind_for(dataset.graph.types()[timed_.events.item_type].count)) {}

Candidates::Pair& Candidates::pair_of(NodeId item) {
  items_.relabel({&item, 1});
  return item < pairs_.size() ? pairs_[item] : pairs_.emplace_back();
}

std::span<const NodeId> Candidates::list(NodeId owner, Time time, std::span<const NodeId> popular) {
  constexpr double kFading = 0.8;
  const Events& events = timed_.events;
  items_.clear();
  pairs_.clear();
  const std::size_t end = events.place_of(owner, time);
  const std::size_t first = end - std::min<std::size_t>(end - events.offsets[owner], kMostRows);
  std::size_t occasions = 0;
  double weight = 1 / kFading;
  Time later = kNever;
  for (std::size_t at = end; at-- > first;) {
    const NodeId item = events.items[at];
    if (events.counts[at] == 0 || item == kNoNode || timed_.time_of(events.item_type, item) >= time) continue;
    if (std::exchange(later, events.times[at]) != events.times[at]) {
      ++occasions;
      weight *= kFading;
    }
    Pair& pair = pair_of(item);
    if (pair.occasions > 0 && pair.earliest == occasions - 1) continue;
    pair.earliest = occasions - 1;
    pair.first_age = (static_cast<double>(time) - static_cast<double>(later)) / window_;
    if (pair.occasions++ == 0) {
      pair.latest = pair.earliest;
      pair.last_age = pair.first_age;
    }
    pair.in_window += pair.first_age <= 1 ? 1 : 0;
    pair.in_three += pair.first_age <= 3 ? 1 : 0;
    pair.weight += weight;
  }
  occasions_ = static_cast<double>(occasions);
  constexpr float kHalfWayRank = 16;
  for (std::size_t rank = 0; rank < popular.size(); ++rank)
    pair_of(popular[rank]).popularity = kHalfWayRank / (kHalfWayRank + static_cast<float>(rank));
  return items_.nodes();
}

void Candidates::describe(std::size_t candidate, std::span<float> figures) const {
  const Pair& pair = pairs_[candidate];
  const double is_own = pair.occasions > 0 ? 1 : 0;
  const auto since_first = static_cast<double>(pair.earliest + 1);
  const std::array<double, kFigures> all = {is_own,
                                            2 * pair.popularity,
                                            squashed(pair.occasions),
                                            squashed(pair.in_window),
                                            squashed(pair.in_three),
                                            pair.weight,
                                            2 * pair.occasions / std::max(occasions_, 1.0),
                                            2 * pair.occasions / (since_first + 1),
                                            2 * is_own / static_cast<double>(pair.latest + 1),
                                            2 * is_own / (1 + 4 * pair.last_age),
                                            squashed(pair.last_age),
                                            squashed(pair.first_age)};
  for (std::size_t at = 0; at < figures.size(); ++at) figures[at] = static_cast<float>(all[at]);
}

}  // namespace gnntrain
