#pragma once

#include <deque>
#include <vector>

#include "compute/backend.h"
#include "stream.h"
#include "traffic.h"

namespace gnntrain::cuda {

// Adds up a stream's launches by kernel, and times each by the device's clock.
class KernelList {
 public:
  explicit KernelList(Stream& stream) : stream_(&stream) {}

  // Around each launch.
  void begin(const Traffic& traffic);
  void end();

  // Waits for the device.
  std::vector<KernelUsage> totals();

 private:
  struct Launch {
    Traffic traffic;
    Event start{Event::Timing::on};
    Event stop{Event::Timing::on};
  };

  Stream* stream_;
  std::deque<Launch> launches_;
};

}  // namespace gnntrain::cuda
