#include "task/row_plan.h"

#include <algorithm>
#include <utility>

#include "base/permutation.h"

namespace gnntrain {
namespace {

// Of all ranks' rows in an epoch. A product of rows and steps may not fit in 64 bits.
std::uint64_t rows_before(const RowPlan& plan, std::uint64_t batch) {
  return batch * (plan.rows / plan.steps_per_epoch) + std::min(batch, plan.rows % plan.steps_per_epoch);
}

// How many of the first `rows` a rank gets, if they are dealt out in turn.
std::size_t dealt(std::uint64_t rows, std::size_t rank, std::size_t ranks) {
  return (rows + ranks - 1 - rank) / ranks;
}

}  // namespace

std::size_t RowPlan::rows_of(std::uint64_t step) const {
  return rows_before(*this, step % steps_per_epoch + 1) - rows_before(*this, step % steps_per_epoch);
}

Share RowPlan::positions_of(std::uint64_t step) const {
  const std::size_t first = dealt(rows_before(*this, step % steps_per_epoch), rank, ranks);
  return {first, dealt(rows_before(*this, step % steps_per_epoch + 1), rank, ranks) - first};
}

std::vector<RowWindow> RowPlan::windows_of(std::uint64_t epoch) const {
  std::vector<std::size_t> used;
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    if (pieces[piece].on(side) > 0) used.push_back(piece);
  }
  Share own = {0, dealt(rows, rank, ranks)};
  for (std::size_t earlier = 0; earlier < rank; ++earlier) own.first += dealt(rows, earlier, ranks);

  const Permutation order(low_word(used.size()), random_stream(seed.value_or(0), Purpose::order, epoch));
  std::vector<RowWindow> windows;
  std::size_t next = 0;
  for (std::uint32_t place = 0; place < used.size() && next < own.end(); ++place) {
    const std::size_t piece = used[seed ? order[place] : place];
    const std::size_t start = std::exchange(next, next + pieces[piece].on(side));
    const std::size_t first = std::max(start, own.first);
    const std::size_t end = std::min(next, own.end());
    if (first >= end) continue;
    if (windows.empty() || windows.back().slices.size() == pieces_per_window)
      windows.push_back({{first - own.first, 0}});
    windows.back().slices.push_back({piece, {first - start, end - first}});
    windows.back().positions.count += end - first;
  }
  return windows;
}

}  // namespace gnntrain
