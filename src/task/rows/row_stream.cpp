#include "task/rows/row_stream.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "sample/batch_buffer.h"

namespace gnntrain {

// Whichever thread comes first reads a slice. One that needs them all waits only for those that others are
// reading.
class RowStream::Window {
 public:
  Window(RowStream& stream, std::uint64_t epoch, const RowWindow& layout)
      : stream_(&stream),
        epoch_(epoch),
        layout_(layout),
        order_(stream.plan_.order_of(epoch, layout)),
        slices_(layout.slices.size()) {}

  Key end() const { return {epoch_, layout_.positions.end()}; }
  std::size_t size() const { return slices_.size(); }

  void try_to_read(std::size_t index) {
    if (const std::unique_lock lock(slices_[index].mutex, std::try_to_lock); lock) read(index);
  }

  void complete() {
    if (is_complete_) return;
    for (std::size_t index = 0; index < size(); ++index) try_to_read(index);
    for (std::size_t index = 0; index < size(); ++index) {
      const std::lock_guard lock(slices_[index].mutex);
      read(index);
      if (slices_[index].error) std::rethrow_exception(slices_[index].error);
    }
    is_complete_ = true;
  }

  // From then on a task that is still to come finds nothing to do.
  void abandon() {
    for (Slice& slice : slices_) {
      const std::lock_guard lock(slice.mutex);
      slice.is_done = true;
    }
  }

  RowPlace at(std::size_t position) const {
    std::size_t place = position - layout_.positions.first;
    if (order_) place = (*order_)[low_word(place)];
    std::size_t index = 0;
    while (place >= layout_.slices[index].rows.count) place -= layout_.slices[index++].rows.count;
    const Slice& slice = slices_[index];
    return {&slice.rows,
            slice.numbers.empty() ? layout_.slices[index].rows.first + place : slice.numbers[place]};
  }

 private:
  struct Slice {
    std::mutex mutex;
    bool is_done = false;
    EncodedRows rows;
    std::vector<std::size_t> numbers;  // Of its own among those, if some are used.
    std::exception_ptr error;
  };

  void read(std::size_t index) {
    Slice& slice = slices_[index];
    if (std::exchange(slice.is_done, true)) return;
    try {
      const StageClock::Work work(stream_->clock_);
      slice.rows =
          stream_->rows_->read(stream_->plan_.pieces[layout_.slices[index].piece], stream_->plan_.side);
      if (layout_.slices[index].is_used) slice.numbers = layout_.slices[index].numbers();
    } catch (...) {
      slice.error = std::current_exception();
    }
  }

  RowStream* stream_;
  std::uint64_t epoch_;
  RowWindow layout_;
  std::optional<Permutation> order_;
  std::vector<Slice> slices_;
  std::atomic<bool> is_complete_ = false;
};

RowStream::RowStream(const Rows& rows, const RowPlan& plan, std::uint64_t first_step, std::uint64_t end_step)
    : rows_(&rows), plan_(plan), end_(start_of(end_step)), next_step_(first_step) {
  if (thread_budget() > 1) start_task_ = task_starter();
}

RowStream::~RowStream() {
  for (const auto& [key, window] : windows_) window->abandon();
}

std::shared_ptr<RowStream::Window> RowStream::window_at(Key key) {
  const auto [epoch, position] = key;
  if (!epochs_.contains(epoch)) epochs_[epoch] = plan_.windows_of(epoch);
  const RowWindow& layout = *std::ranges::upper_bound(
      epochs_[epoch], position, {}, [](const RowWindow& each) { return each.positions.end(); });
  std::shared_ptr<Window>& window = windows_[{epoch, layout.positions.first}];
  if (!window) window = std::make_shared<Window>(*this, epoch, layout);
  return window;
}

// `key` is the end of a window.
void RowStream::read_ahead(Key key) {
  const std::lock_guard lock(mutex_);
  if (key.second == plan_.positions_of((key.first + 1) * plan_.steps_per_epoch - 1).end())
    key = {key.first + 1, 0};
  if (!start_task_ || key >= end_ || windows_.size() > 1 || windows_.contains(key)) return;
  const std::shared_ptr<Window> window = window_at(key);
  for (std::size_t index = 0; index < window->size(); ++index) {
    start_task_([weak = std::weak_ptr(window), index] {
      if (const std::shared_ptr<Window> wanted = weak.lock()) wanted->try_to_read(index);
    });
  }
}

void RowStream::finish(std::uint64_t step) {
  const std::lock_guard lock(mutex_);
  later_steps_.insert(step);
  while (later_steps_.erase(next_step_) > 0) ++next_step_;
  const Key needed = start_of(next_step_);
  std::erase_if(windows_, [&](const auto& entry) { return entry.second->end() <= needed; });
  epochs_.erase(epochs_.begin(), epochs_.lower_bound(needed.first));
}

void RowStream::take(std::uint64_t step, StepRows& out) {
  const Share positions = plan_.positions_of(step);
  out.rows.clear();
  out.owners.clear();
  out.other_rows = plan_.rows_of(step) - positions.count;
  for (std::size_t position = positions.first; position < positions.end();) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Window> window = window_at({step / plan_.steps_per_epoch, position});
    lock.unlock();
    window->complete();
    read_ahead(window->end());
    const StageClock::Work work(clock_);
    for (; position < std::min(positions.end(), window->end().second); ++position)
      out.rows.push_back(window->at(position));
    out.owners.push_back(window);
  }
  finish(step);
}

}  // namespace gnntrain
