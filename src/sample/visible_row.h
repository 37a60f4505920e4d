#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/nth_absent.h"
#include "sample/hidden_edges.h"
#include "sample/sampled_edges.h"

namespace gnntrain {

// The in-edges of one node that a draw may see: the ranks below `end` that are not hidden. Nothing here reads
// the whole row.
struct VisibleRow {
  // As the draw's `row` sees `node`, which need not be that row's own.
  VisibleRow(const Draw& draw, std::size_t row, NodeId node)
      : start(*draw.adjacency.bounds(node)), end(low_word(draw.adjacency.degree(node))) {
    if (draw.order != nullptr && !draw.order->is_as_stored) positions = draw.order->positions.data() + start;
    if (!draw.times.empty()) {
      const Time* times = draw.adjacency.times + start;
      const auto is_past = [&](std::uint32_t position) { return times[position] < draw.times[row]; };
      end = static_cast<std::uint32_t>(
          positions == nullptr ? std::lower_bound(times, times + end, draw.times[row]) - times
                               : std::partition_point(positions, positions + end, is_past) - positions);
    }
    if (draw.hidden == nullptr) return;
    hidden = draw.hidden->at(node);
    hidden = {hidden.begin(), std::ranges::lower_bound(hidden, end)};
  }

  std::uint32_t size() const { return end - low_word(hidden.size()); }

  // Of the visible edge number `index`.
  std::uint32_t rank_of(std::uint32_t index) const { return nth_absent(hidden, index); }
  EdgeOffset edge_at(std::uint32_t rank) const {
    return start + (positions == nullptr ? rank : positions[rank]);
  }

  // Calls `visit(first, last)` for each run of ranks between the `skipped` ones, which ascend, until it
  // returns false.
  template <class Visit>
  void for_each_run(std::span<const std::uint32_t> skipped, const Visit& visit) const {
    for (std::size_t gap = 0; gap <= skipped.size(); ++gap) {
      const std::uint32_t first = gap == 0 ? 0 : skipped[gap - 1] + 1;
      const std::uint32_t last = gap == skipped.size() ? end : skipped[gap];
      if (first < last && !visit(first, last)) return;
    }
  }

  // `sums` is one of a RowOrder's.
  double sum_before(const Array<double>& sums, std::uint32_t rank) const {
    return rank == 0 ? 0 : sums[start + rank - 1];
  }
  double sum_without(const Array<double>& sums, std::span<const std::uint32_t> skipped) const {
    double total = 0;
    for_each_run(skipped, [&](std::uint32_t first, std::uint32_t last) {
      total += sum_before(sums, last) - sum_before(sums, first);
      return true;
    });
    return total;
  }

  EdgeOffset start;
  std::uint32_t end;
  const std::uint32_t* positions = nullptr;
  std::span<const std::uint32_t> hidden;
};

}  // namespace gnntrain
