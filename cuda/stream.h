// Streams and events, on the calling thread's current device.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <span>

#include "held_launches.h"

namespace gnntrain::cuda {

// A thread that waits for one sleeps. One that was never recorded counts as reached.
class Event {
 public:
  enum class Timing { off, on };

  explicit Event(Timing timing = Timing::off);
  ~Event();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  bool reached() const;
  void wait() const;
  // Both must be timed, and reached.
  double seconds_since(const Event& start) const;

  cudaEvent_t handle() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

// It does not wait for the default stream, which nothing here uses.
class Stream {
 public:
  // The blocks of an urgent one's kernels start before those of the others'.
  enum class Priority { usual, urgent };

  explicit Stream(Priority priority = Priority::usual);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Launches are held back from now on. Any call here but `to_launch` starts them, all at once.
  void hold_launches() { held_.hold(unheld()); }

  void record(Event& event);
  // Later work starts only when `event`, as last recorded, is reached. The host goes on.
  void hold_until(const Event& event);
  // Later work starts no sooner than this long after earlier work. The host goes on.
  void hold_for(std::chrono::microseconds time);
  // Either side may be on the host or on the device.
  void copy(void* to, const void* from, std::size_t bytes);

  // Sleeps until all of its work is done.
  void drain();
  // For destructors. A failure stays with the device, and the next checked call reports it.
  void drain_quietly() noexcept;

  // For a launch. `kernel` tells what is launched from all else.
  cudaStream_t to_launch(std::span<const std::uint64_t> kernel = {}) {
    for (const std::uint64_t word : kernel) held_.note(word);
    return stream_;
  }
  // For anything else.
  cudaStream_t unheld();

 private:
  HeldLaunches held_;
  Event drained_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace gnntrain::cuda
