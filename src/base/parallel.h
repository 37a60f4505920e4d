// The one CPU budget. Loading, producers and CPU kernels all run in a single oneTBB arena.
#pragma once

#include <cstddef>
#include <functional>

#include "base/function_ref.h"

namespace gnntrain {

// Runs `work` with `threads` threads in all, the caller among them, even if there are fewer CPUs.
void with_threads(std::size_t threads, FunctionRef<void()> work);

// The budget in force for the calling thread.
std::size_t thread_budget();

// Lets any thread, at any later time, start a task within that budget. Another thread comes for it even if
// the budget is one. The task must not throw.
std::function<void(std::function<void()>)> task_starter();

// Calls `body(tile)` once for each tile, handing tiles out in ascending order to the threads that
// are free. While it waits, the caller takes no unrelated task, so thread-local scratch is safe and
// a trainer cannot be drawn into a long producer task. If tiles throw, the lowest one's error wins.
void parallel_for(std::size_t tiles, FunctionRef<void(std::size_t)> body);

// Calls `body(begin, end)` on [0, count) cut at the multiples of `grain`, whatever the budget.
void parallel_ranges(std::size_t count, std::size_t grain, FunctionRef<void(std::size_t, std::size_t)> body);

}  // namespace gnntrain
