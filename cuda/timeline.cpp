#include "timeline.h"

#include <algorithm>

namespace gnntrain::cuda {

namespace {

constexpr std::size_t kMostSpans = 8192;

Duration to_duration(double seconds) { return Duration(static_cast<std::int64_t>(seconds * 1e9)); }

}  // namespace

Timeline::Timeline(Stream& stream) : stream_(&stream) {
  spans_.reserve(kMostSpans);
  stream.drain();
  stream.record(origin_);
  origin_on_host_ = std::chrono::steady_clock::now().time_since_epoch();
}

void Timeline::begin() {
  if (ended_ - counted_ == kMostAhead) count_oldest();
  stretch(ended_).pause_count = 0;
  stream_->record(stretch(ended_).start);
  begun_on_host_ = Clock::now();
}

// It costs next to nothing, since a device that waits for launches soon catches up.
void Timeline::close_gaps() {
  constexpr std::chrono::microseconds kLeastDelay{200};
  if (ended_ > 0 && stretch(ended_ - 1).is_gapless && !stretch(ended_ - 1).start.reached()) return;
  stream_->hold_for(kLeastDelay + std::chrono::ceil<std::chrono::microseconds>(3 * quickest_issue_));
  stream_->record(stretch(ended_).start);
}

void Timeline::pause() {
  Stretch& current = stretch(ended_);
  if (current.pause_count == current.pauses.size()) current.pauses.emplace_back();
  stream_->record(current.pauses[current.pause_count].start);
}

void Timeline::resume() {
  Stretch& current = stretch(ended_);
  stream_->record(current.pauses[current.pause_count++].stop);
}

void Timeline::end() {
  Stretch& current = stretch(ended_++);
  stream_->record(current.stop);
  current.is_gapless = !current.start.reached();
  has_closed_gaps_ |= current.is_gapless;
  quickest_issue_ = std::min(quickest_issue_, Clock::now() - begun_on_host_);
}

const Timeline::Totals& Timeline::totals() {
  while (counted_ < ended_ && stretch(counted_).stop.reached()) count_oldest();
  return totals_;
}

const std::vector<GpuSpan>& Timeline::spans() {
  totals();
  return spans_;
}

void Timeline::count_oldest() {
  const Stretch& oldest = stretch(counted_++);
  oldest.stop.wait();
  const double span = oldest.stop.seconds_since(oldest.start);
  if (spans_.size() < kMostSpans)
    spans_.push_back({origin_on_host_ + to_duration(oldest.start.seconds_since(origin_)), to_duration(span)});

  double paused = 0;
  for (std::size_t index = 0; index < oldest.pause_count; ++index)
    paused += oldest.pauses[index].stop.seconds_since(oldest.pauses[index].start);
  const double length = std::max(span - paused, 0.0);
  totals_.length += length;
  totals_.paused += paused;
  if (oldest.is_gapless) usual_work_ = length;
  if (usual_work_) totals_.work = totals_.work.value_or(0) + std::min(length, *usual_work_);
}

}  // namespace gnntrain::cuda
