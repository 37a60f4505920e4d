#include "event_op_clock.h"

#include <deque>

namespace gnntrain::cuda {
namespace {

class EventOpClock final : public OpClock {
 public:
  EventOpClock(Stream& stream, Timeline& steps) : stream_(stream), timeline_(steps) {}

  void begin_step() override {
    // An event between two kernels costs the device a few microseconds. The first steps may have to wait for
    // buffers that grow, so several are tried, until one has had no gaps.
    constexpr std::size_t kInterval = 61;
    constexpr std::size_t kFirstTries = 8;
    timing_ = steps_ % kInterval == 0 || (steps_ < kFirstTries && !timeline_.has_closed_gaps());
    ++steps_;
    if (!timing_) return;
    collect();
    timeline_.close_gaps();
    stream_.record(start_);
  }

  void charge(std::size_t op) override {
    if (!timing_) return;
    if (ops_.size() == ends_.size()) ends_.emplace_back(Event::Timing::on);
    stream_.record(ends_[ops_.size()]);
    ops_.push_back(op);
  }

  std::vector<OpTime> means() override {
    collect();
    return totals_.means();
  }

 private:
  void collect() {
    if (ops_.empty()) return;
    ends_[ops_.size() - 1].wait();
    totals_.count_step();
    for (std::size_t lap = 0; lap < ops_.size(); ++lap) {
      const double seconds = ends_[lap].seconds_since(lap == 0 ? start_ : ends_[lap - 1]);
      totals_.add(ops_[lap], {seconds, seconds});
    }
    ops_.clear();
  }

  Stream& stream_;
  Timeline& timeline_;
  Event start_{Event::Timing::on};
  std::deque<Event> ends_;
  std::vector<std::size_t> ops_;  // Whose end each event marks.
  std::size_t steps_ = 0;
  bool timing_ = false;
  OpTotals totals_;
};

}  // namespace

std::unique_ptr<OpClock> make_op_clock(Stream& stream, Timeline& steps) {
  return std::make_unique<EventOpClock>(stream, steps);
}

}  // namespace gnntrain::cuda
