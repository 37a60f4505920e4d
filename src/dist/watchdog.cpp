#include "dist/watchdog.h"

#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace gnntrain {

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::allow(std::chrono::seconds limit, std::string last_words, ExitCode status) {
  const std::lock_guard lock(mutex_);
  limit_ = limit;
  last_words_ = std::move(last_words);
  status_ = status;
  feed();
}

void Watchdog::watch() {
  constexpr std::chrono::milliseconds kTick{250};
  std::unique_lock lock(mutex_);
  for (std::chrono::milliseconds waited{0}; waited <= limit_;) {
    if (wake_.wait_for(lock, kTick, [this] { return is_done_; })) return;
    waited = is_fed_.exchange(false) ? std::chrono::milliseconds(0) : waited + kTick;
  }
  // A launcher that has lost its link may have stopped reading.
  pollfd errors = {STDERR_FILENO, POLLOUT, 0};
  if (poll(&errors, 1, 1000) == 1) {
    [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, last_words_.data(), last_words_.size());
  }
  std::_Exit(static_cast<int>(status_));
}

}  // namespace gnntrain
