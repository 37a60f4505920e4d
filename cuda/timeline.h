#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "compute/backend.h"
#include "stream.h"

namespace gnntrain::cuda {

// Times stretches of one stream's work by the device's clock, without waiting for them.
//
// A stretch has gaps wherever the device ran out of launches, and events cannot see those. But one that was
// issued whole before the device began it has none. The others are taken to hold as much work as the latest
// of those did.
class Timeline {
 public:
  // The host sleeps when it is this many stretches ahead. That is far enough to hide its wake-up, and keeps
  // the driver's queue from filling, where a launch would spin.
  static constexpr std::size_t kMostAhead = 8;

  // In seconds, over the stretches that are finished.
  struct Totals {
    double length = 0;  // Without the pauses.
    double paused = 0;
    std::optional<double> work;  // The length without the gaps. It counts from the first stretch with none.
  };

  explicit Timeline(Stream& stream);

  void begin();
  // Just after `begin`: unless the host is ahead anyway, delays the stretch so that it will have no gaps.
  void close_gaps();
  // Whether any stretch so far has had none.
  bool has_closed_gaps() const { return has_closed_gaps_; }
  // Around work that is no part of the stretch.
  void pause();
  void resume();
  void end();

  const Totals& totals();
  const std::vector<GpuSpan>& spans();

 private:
  using Clock = std::chrono::steady_clock;

  struct Interval {
    Event start{Event::Timing::on};
    Event stop{Event::Timing::on};
  };

  struct Stretch : Interval {
    std::deque<Interval> pauses;  // Later stretches use them again.
    std::size_t pause_count = 0;
    bool is_gapless = false;
  };

  Stretch& stretch(std::uint64_t number) { return ring_[number % kMostAhead]; }
  void count_oldest();

  Stream* stream_;
  std::array<Stretch, kMostAhead> ring_;
  std::uint64_t ended_ = 0;
  std::uint64_t counted_ = 0;
  Totals totals_;
  bool has_closed_gaps_ = false;
  std::optional<double> usual_work_;
  Clock::time_point begun_on_host_;
  Clock::duration quickest_issue_ = std::chrono::milliseconds(2);
  Event origin_{Event::Timing::on};
  Duration origin_on_host_;
  std::vector<GpuSpan> spans_;
};

}  // namespace gnntrain::cuda
