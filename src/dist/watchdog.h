// Some of MPI's calls never return once a link has stalled, and none can be interrupted.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "base/error.h"

namespace gnntrain {

// Ends the process if the thread that it watches takes too long. Time counts only while the process runs.
class Watchdog {
 public:
  Watchdog() : thread_([this] { watch(); }) {}
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  // After `limit` from now, or from the last `feed`, it prints `last_words` and exits with `status`.
  void allow(std::chrono::seconds limit, std::string last_words, ExitCode status);
  void allow(std::chrono::seconds limit, const Error& error) { allow(limit, error.report(), error.code()); }
  void feed() { is_fed_.store(true, std::memory_order_relaxed); }

 private:
  void watch();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::chrono::milliseconds limit_ = std::chrono::milliseconds::max();
  std::string last_words_;
  ExitCode status_ = ExitCode::failed;
  bool is_done_ = false;
  std::atomic<bool> is_fed_ = false;
  std::thread thread_;
};

}  // namespace gnntrain
