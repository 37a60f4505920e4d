#include "task/links/listed_split.h"

#include <spdlog/spdlog.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "dataset/link_tables.h"

namespace gnntrain {
namespace {

struct ListedLink {
  Link link;
  Time time = 0;
  std::size_t row = 0;
  Split side = Split::train;
};

using ListedRows = Array<ListedLink>;

ListedRows rows_of(const ListedLinks& listed, bool has_sides) {
  ListedRows rows(listed.sources.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {{listed.sources[row], listed.targets[row]},
                 listed.times.empty() ? 0 : listed.times[row],
                 row,
                 has_sides ? listed.sides[row] : Split::train};
  }
  return rows;
}

// Keeps one row of each link: that of the first side to have it, and there the earliest. A benchmark's
// held-out rows all stay.
void drop_copies(ListedRows& rows, const Links& links) {
  const auto identity = [&](const ListedLink& each) {
    const auto [source, target] = each.link;
    const bool is_turned = links.undirected && source > target;
    const bool stays = links.is_benchmark() && each.side != Split::train;
    return std::tuple(is_turned ? target : source, is_turned ? source : target, links.repeats ? each.time : 0,
                      stays ? each.row + 1 : 0);
  };
  const auto order = [&](const ListedLink& each) {
    return std::tuple(identity(each), each.side == Split::none, each.side, each.time, each.row);
  };
  const auto loops = std::ranges::remove_if(rows, [&](const ListedLink& each) {
    return links.is_loop(each.link) && (!links.is_benchmark() || each.side == Split::train);
  });
  rows.resize(rows.size() - loops.size());
  tbb::parallel_sort(
      rows, [&](const ListedLink& one, const ListedLink& other) { return order(one) < order(other); });
  std::size_t kept = 0;
  std::size_t moved = 0;
  for (const ListedLink& each : rows) {
    if (kept == 0 || identity(rows[kept - 1]) != identity(each))
      rows[kept++] = each;
    else if (each.side != rows[kept - 1].side && each.side != Split::none)
      ++moved;
  }
  rows.resize(kept);
  if (moved > 0) {
    spdlog::warn("{} held-out rows repeat a link of an earlier side, and count there alone{}", moved,
                 links.repeats ? "" : "; with times, task.repeats scores them");
  }
}

// Leaves them by source, and each source's in order of time.
void hold_out_latest(ListedRows& rows, const SplitConfig& shares) {
  tbb::parallel_sort(rows, [](const ListedLink& one, const ListedLink& other) {
    return std::tuple(one.link.source, one.time, one.row) <
           std::tuple(other.link.source, other.time, other.row);
  });
  for (ListedLink* first = rows.begin(); first != rows.end();) {
    ListedLink* const end = std::find_if(
        first, rows.end(), [&](const ListedLink& each) { return each.link.source != first->link.source; });
    const auto part = [&](double share) {
      // 1 - 0.8 - 0.1 is just under 0.1.
      constexpr double kRounding = 1e-12;
      return static_cast<std::ptrdiff_t>(std::max(share + kRounding, 0.0) * static_cast<double>(end - first));
    };
    ListedLink* const test = end - part(1 - shares.train - shares.val);
    for (ListedLink* each = std::max(test - part(shares.val), first); each != end; ++each)
      each->side = each < test ? Split::val : Split::test;
    first = end;
  }
}

TimeCuts hold_out_by_time(ListedRows& rows, const DataRequest& data, TimeUnit unit) {
  Array<Time> times(rows.size());
  std::ranges::transform(rows, times.begin(), &ListedLink::time);
  const TimeCuts cuts = find_time_cuts(times, data.split.value(), unit, data.origin);
  for (ListedLink& each : rows) each.side = cuts.side_of(each.time);
  return cuts;
}

void take_negatives(const StoredNegatives& stored, LinkList& list) {
  if (stored.sources.empty()) list.negatives = Array<NodeId>::copy_of(stored.targets);
  for (std::size_t at = 0; at < stored.sources.size(); ++at)
    list.common_negatives.push_back({stored.sources[at], stored.targets[at]});
}

}  // namespace

TimeCuts split_listed_links(const Dataset& dataset, const TaskRequest& request, Links& links) {
  const ListedLinks& listed = dataset.links;
  const bool trains_on_all = request.predicts || request.data.use.trains_on_all;
  ListedRows rows = rows_of(listed, links.split == LinkSplit::own && !request.predicts);
  drop_copies(rows, links);

  TimeCuts cuts;
  if (links.split == LinkSplit::per_source) {
    hold_out_latest(rows, request.data.split.value());
  } else if (links.split == LinkSplit::time && !trains_on_all) {
    cuts = hold_out_by_time(rows, request.data, dataset.time_unit);
  } else if (links.split == LinkSplit::own) {
    tbb::parallel_sort(rows,
                       [](const ListedLink& one, const ListedLink& other) { return one.row < other.row; });
    const std::optional<Time> start =
        listed.times.empty() ? std::nullopt : start_of_held_out(listed.times, listed.sides);
    links.in_time_order = start.has_value();
    if (!trains_on_all) cuts.val = start.value_or(kNever);
  }

  for (const ListedLink& each : rows) {
    if (each.side == Split::none) continue;
    LinkList& list = links.on(trains_on_all ? Split::train : each.side);
    list.pairs.push_back(each.link);
    if (!listed.times.empty()) list.times.push_back(each.time);
  }
  if (links.is_benchmark() && !trains_on_all) {
    take_negatives(listed.negatives[0], links.val);
    take_negatives(listed.negatives[1], links.test);
  }
  return cuts;
}

}  // namespace gnntrain
