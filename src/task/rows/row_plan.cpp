#include "task/rows/row_plan.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace gnntrain {
namespace {

// For each piece that has any, all of its rows that are not yet used.
using RowLine = std::vector<RowSlice>;

// Of all ranks' rows in an epoch. A product of rows and steps may not fit in 64 bits.
std::uint64_t rows_before(const RowPlan& plan, std::uint64_t batch) {
  return batch * (plan.rows / plan.steps_per_epoch) + std::min(batch, plan.rows % plan.steps_per_epoch);
}

// How many of an epoch's rows the plan's last stint has had before one of its batches.
std::uint64_t rows_of_stint(const RowPlan& plan, std::uint64_t epoch, std::uint64_t batch) {
  const std::uint64_t first = plan.stints.empty() ? 0 : plan.stints.back().first_step;
  const bool began_within = first / plan.steps_per_epoch == epoch;
  return rows_before(plan, batch) - (began_within ? rows_before(plan, first % plan.steps_per_epoch) : 0);
}

// How many of the first `rows` a rank gets, if they are dealt out in turn.
std::size_t dealt(std::uint64_t rows, std::size_t rank, std::size_t ranks) {
  return (rows + ranks - 1 - rank) / ranks;
}

RowLine whole_line(const RowPlan& plan, std::uint64_t epoch) {
  RowLine in_files;
  for (std::size_t piece = 0; piece < plan.pieces.size(); ++piece) {
    if (const std::uint64_t count = plan.pieces[piece].on(plan.side)) in_files.push_back({piece, {0, count}});
  }
  if (!plan.seed) return in_files;
  const Permutation order(low_word(in_files.size()), random_stream(*plan.seed, Purpose::order, epoch));
  RowLine line;
  for (std::uint32_t place = 0; place < in_files.size(); ++place) line.push_back(in_files[order[place]]);
  return line;
}

// `line` is what the earlier stints have left.
std::vector<RowWindow> own_windows(const RowPlan& plan, std::uint64_t epoch, const RowLine& line) {
  const std::uint64_t rows = rows_of_stint(plan, epoch, plan.steps_per_epoch);
  const Share own = {rows / plan.ranks * plan.rank + std::min<std::size_t>(plan.rank, rows % plan.ranks),
                     dealt(rows, plan.rank, plan.ranks)};
  std::vector<RowWindow> windows;
  std::size_t next = 0;
  for (const RowSlice& whole : line) {
    const std::size_t start = std::exchange(next, next + whole.rows.count);
    const std::size_t first = std::max(start, own.first);
    const std::size_t end = std::min(next, own.end());
    if (first >= end) continue;
    if (windows.empty() || windows.back().slices.size() == plan.pieces_per_window)
      windows.push_back({{first - own.first, 0}});
    windows.back().slices.push_back({whole.piece, {first - start, end - first}, whole.is_used});
    windows.back().positions.count += end - first;
  }
  return windows;
}

// The rows that the ranks of one stint have used. Only a piece that is used in part gets a flag for each row,
// so memory grows with those ranks' windows, and not with the log.
class UsedRows {
 public:
  explicit UsedRows(const RowPlan& plan) : plan_(&plan), counts_(plan.pieces.size()) {}

  // The rows at the window's positions before `end`.
  void add(const RowWindow& window, const std::optional<Permutation>& order, std::size_t end) {
    if (end >= window.positions.end()) {
      for (const RowSlice& slice : window.slices) {
        if (slice.rows.count == size_of(slice.piece)) {
          counts_[slice.piece] = slice.rows.count;
        } else {
          for (const std::size_t row : slice.numbers()) add(slice, row);
        }
      }
    } else if (end > window.positions.first) {
      std::vector<std::uint32_t> places(end - window.positions.first);
      std::iota(places.begin(), places.end(), 0);
      if (order) order->list(0, places);
      std::vector<bool> is_taken(window.positions.count);
      for (const std::uint32_t place : places) is_taken[place] = true;
      std::size_t place = 0;
      for (const RowSlice& slice : window.slices) {
        for (const std::size_t row : slice.numbers()) {
          if (is_taken[place++]) add(slice, row);
        }
      }
    }
  }

  void take_out_of(RowLine& line) && {
    for (RowSlice& whole : line) {
      whole.rows.count -= counts_[whole.piece];
      if (const auto flags = flags_.find(whole.piece); flags != flags_.end())
        whole.is_used = std::make_shared<const std::vector<bool>>(std::move(flags->second));
    }
    std::erase_if(line, [](const RowSlice& whole) { return whole.rows.count == 0; });
  }

 private:
  std::size_t size_of(std::size_t piece) const { return plan_->pieces[piece].on(plan_->side); }

  void add(const RowSlice& slice, std::size_t row) {
    std::vector<bool>& flags = flags_[slice.piece];
    if (flags.empty()) flags = slice.is_used ? *slice.is_used : std::vector<bool>(size_of(slice.piece));
    flags[row] = true;
    ++counts_[slice.piece];
  }

  const RowPlan* plan_;
  std::vector<std::size_t> counts_;                 // By piece.
  std::map<std::size_t, std::vector<bool>> flags_;  // They include those of the stints before.
};

// Takes out of the line what the last stint of `plan` has used before this batch.
void take_out_stint(RowPlan plan, std::uint64_t epoch, std::uint64_t batch, RowLine& line) {
  UsedRows used(plan);
  plan.ranks = plan.stints.back().ranks;
  for (plan.rank = 0; plan.rank < plan.ranks; ++plan.rank) {
    const std::size_t end = dealt(rows_of_stint(plan, epoch, batch), plan.rank, plan.ranks);
    if (end == 0) break;
    for (const RowWindow& window : own_windows(plan, epoch, line))
      used.add(window, plan.order_of(epoch, window), end);
  }
  std::move(used).take_out_of(line);
}

}  // namespace

std::vector<std::size_t> RowSlice::numbers() const {
  std::vector<std::size_t> found;
  found.reserve(rows.count);
  for (std::size_t row = 0, unused = 0; unused < rows.end(); ++row) {
    if (is_used && (*is_used)[row]) continue;
    if (unused++ >= rows.first) found.push_back(row);
  }
  return found;
}

std::size_t RowPlan::rows_of(std::uint64_t step) const {
  return rows_before(*this, step % steps_per_epoch + 1) - rows_before(*this, step % steps_per_epoch);
}

Share RowPlan::positions_of(std::uint64_t step) const {
  const std::uint64_t before = rows_of_stint(*this, step / steps_per_epoch, step % steps_per_epoch);
  const std::size_t first = dealt(before, rank, ranks);
  return {first, dealt(before + rows_of(step), rank, ranks) - first};
}

std::vector<RowWindow> RowPlan::windows_of(std::uint64_t epoch) const {
  RowLine line = whole_line(*this, epoch);
  for (auto next = stints.begin(); next != stints.end(); ++next) {
    if (next == stints.begin() || next->first_step / steps_per_epoch != epoch) continue;
    RowPlan earlier = *this;
    earlier.stints.assign(stints.begin(), next);
    take_out_stint(std::move(earlier), epoch, next->first_step % steps_per_epoch, line);
  }
  return own_windows(*this, epoch, line);
}

std::optional<Permutation> RowPlan::order_of(std::uint64_t epoch, const RowWindow& window) const {
  if (!seed) return std::nullopt;
  const std::size_t first = window.positions.first;
  return Permutation(
      low_word(window.positions.count),
      random_stream(*seed, Purpose::order, epoch, low_word(1 + rank), low_word(first) ^ high_word(first)));
}

}  // namespace gnntrain
