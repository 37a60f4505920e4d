#include "base/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "base/memory.h"
#include "base/stage_clock.h"

namespace gnntrain {
namespace {

// The tiles of one parallel_for. Each thread that joins takes the next until none is left.
class TileQueue {
 public:
  TileQueue(std::size_t tiles, FunctionRef<void(std::size_t)> body)
      : tiles_(tiles), body_(body), failed_tile_(tiles) {}

  void drain() {
    if (next_.load(std::memory_order_relaxed) >= tiles_) return;
    const CpuAccount::Charge charge(account_);
    const CpuAccount::Tiles shared(tiles_);
    for (std::size_t tile = take(); tile < tiles_; tile = take()) {
      try {
        body_(tile);
      } catch (...) {
        fail(tile);
      }
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::size_t take() { return next_.fetch_add(1, std::memory_order_relaxed); }

  void fail(std::size_t tile) {
    next_.store(tiles_, std::memory_order_relaxed);
    const std::lock_guard lock(mutex_);
    if (tile > failed_tile_) return;
    failed_tile_ = tile;
    error_ = std::current_exception();
  }

  std::size_t tiles_;
  FunctionRef<void(std::size_t)> body_;
  CpuAccount* account_ = CpuAccount::current();
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::size_t failed_tile_;
  std::exception_ptr error_;
};

}  // namespace

void with_threads(std::size_t threads, FunctionRef<void()> work) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena arena(static_cast<int>(threads));
  arena.execute(work);
}

std::size_t thread_budget() { return static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

std::function<void(std::function<void()>)> task_starter() {
  return [arena = std::make_shared<tbb::task_arena>(tbb::task_arena::attach())](std::function<void()> task) {
    arena->enqueue(std::move(task));
  };
}

void parallel_for(std::size_t tiles, FunctionRef<void(std::size_t)> body) {
  const std::size_t threads = tiles > 1 ? std::min(tiles, thread_budget()) : 1;
  if (threads == 1) {
    const CpuAccount::Tiles shared(tiles);
    for (std::size_t tile = 0; tile < tiles; ++tile) body(tile);
    return;
  }
  TileQueue queue(tiles, body);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(
        std::size_t{0}, threads, [&](std::size_t) { queue.drain(); }, tbb::simple_partitioner());
  });
  queue.rethrow();
}

void parallel_ranges(std::size_t count, std::size_t grain, FunctionRef<void(std::size_t, std::size_t)> body) {
  parallel_for(divide_up(count, grain),
               [&](std::size_t tile) { body(tile * grain, std::min(count, (tile + 1) * grain)); });
}

}  // namespace gnntrain
