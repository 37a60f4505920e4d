// Queues of work that run only when the host waits, and then only as far as that wait needs. Simulated times
// are fixed as work is queued, so they do not depend on when it runs.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "stand_in/fault.h"

namespace gnntrain::stand_in {

struct Stream;

struct Launch {
  std::function<Fault()> work;
  std::array<std::uint64_t, 3> algorithm = {};  // Of one of cuBLAS's.
};

using Launches = std::vector<Launch>;

// The point in a stream at which its first `steps` steps are done.
struct Mark {
  std::shared_ptr<Stream> stream;
  std::uint64_t steps = 0;
  double seconds = 0;

  bool reached() const;
};

struct Stream : std::enable_shared_from_this<Stream> {
  // Which streams of a device wait for each other unasked: the default one, and each blocking one.
  enum class Kind { legacy_default, blocking, non_blocking };

  struct Step {
    Mark after;
    std::function<void()> work;
  };

  int device = 0;
  Kind kind = Kind::non_blocking;
  std::deque<Step> pending;
  std::optional<Launches> captured;
  std::uint64_t done = 0;
  double seconds = 0;  // When the last pending step ends.

  Mark end() { return {shared_from_this(), done + pending.size(), seconds}; }
};

class Streams {
 public:
  // Work queued in a stream outlives the caller's pointer to it.
  std::shared_ptr<Stream> create(int device, Stream::Kind kind);
  std::shared_ptr<Stream> default_stream(int device);

  // `work` may be empty. Returns the point just after it.
  Mark enqueue(Stream& stream, double seconds, std::function<void()> work);
  void enqueue_wait(Stream& stream, const Mark& mark);

  // Runs what `mark` needs.
  static void run(const Mark& mark);
  // As `run`, and the host has waited, so what it queues from now on starts no earlier.
  void finish(const Mark& mark);
  // `device` may be kEveryDevice.
  void finish_device(int device);

  void pass_host_time(double seconds) { host_seconds_ += seconds; }
  bool is_past(const Mark& mark) const { return mark.seconds <= host_seconds_; }

 private:
  std::vector<std::shared_ptr<Stream>> streams_;
  double host_seconds_ = 0;
};

}  // namespace gnntrain::stand_in
