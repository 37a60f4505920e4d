// Keeps the resident memory of the process within a limit that the system may not know of.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>

#include "base/error.h"

namespace gnntrain {

// For a fault that cannot be thrown: prints it, removes the drafts of files, and exits with its status.
[[noreturn]] void end_process(const Error& error);

struct ResidentMemory {
  std::size_t own = 0;     // What no file holds, so that the system cannot take it away.
  std::size_t mapped = 0;  // Pages of files, the program's among them.
};

// Zero where /proc is missing.
ResidentMemory resident_memory();

// While it lives, a thread looks at the resident memory, the more often the nearer that is to `limit`, and
// drops the pages of mapped files before it gets there. If the process's own memory passes `ceiling`, the
// thread prints the `refusal` and ends the process with its status, as the system might soon do without a
// word.
class MemoryWatch {
 public:
  MemoryWatch(std::size_t limit, std::size_t ceiling, std::function<Error()> refusal);
  ~MemoryWatch();
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;

 private:
  void watch();

  std::size_t limit_;
  std::size_t ceiling_;
  std::function<Error()> refusal_;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool has_ended_ = false;
  std::thread thread_;
};

}  // namespace gnntrain
