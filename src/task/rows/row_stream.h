// Streamed rows, step by step.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/stage_clock.h"
#include "dataset/stream/rows.h"
#include "task/rows/row_plan.h"

namespace gnntrain {

// One of the rows that are held.
struct RowPlace {
  const EncodedRows* piece = nullptr;
  std::size_t row = 0;
};

struct StepRows {
  std::vector<RowPlace> rows;
  std::size_t other_rows = 0;  // Of the same step, on other ranks.
  std::vector<std::shared_ptr<const void>> owners;
};

// Reads windows as the steps reach them, and lets go of each once its rows are taken. With several threads,
// the next is read meanwhile. `rows` must outlive it.
class RowStream {
 public:
  // For the steps from `first_step` to before `end_step`.
  RowStream(const Rows& rows, const RowPlan& plan, std::uint64_t first_step, std::uint64_t end_step);
  ~RowStream();
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;

  // Each step once, in roughly rising order, from any threads. Throws DataError.
  void take(std::uint64_t step, StepRows& out);

  const RowPlan& plan() const { return plan_; }
  const StageClock& clock() const { return clock_; }

 private:
  class Window;
  using Key = std::pair<std::uint64_t, std::size_t>;  // An epoch, and a position in it.

  std::shared_ptr<Window> window_at(Key key);
  void read_ahead(Key key);
  void finish(std::uint64_t step);
  Key start_of(std::uint64_t step) const {
    return {step / plan_.steps_per_epoch, plan_.positions_of(step).first};
  }

  const Rows* rows_;
  RowPlan plan_;
  Key end_;
  std::function<void(std::function<void()>)> start_task_;  // Empty for one thread.
  StageClock clock_{"read"};

  std::mutex mutex_;
  std::uint64_t next_step_;              // The first that is not taken.
  std::set<std::uint64_t> later_steps_;  // That are.
  std::map<std::uint64_t, std::vector<RowWindow>> epochs_;
  std::map<Key, std::shared_ptr<Window>> windows_;  // By their start.
};

}  // namespace gnntrain
