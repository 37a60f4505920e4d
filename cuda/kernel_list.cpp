#include "kernel_list.h"

#include <algorithm>

namespace gnntrain::cuda {

void KernelList::begin(const Traffic& traffic) {
  // An idle device would start the clock while the host is still issuing the launch.
  constexpr std::chrono::microseconds kTimeToIssue{200};
  Launch& launch = launches_.emplace_back();
  launch.traffic = traffic;
  stream_->hold_for(kTimeToIssue);
  stream_->record(launch.start);
}

void KernelList::end() { stream_->record(launches_.back().stop); }

std::vector<KernelUsage> KernelList::totals() {
  stream_->drain();
  std::vector<KernelUsage> kernels;
  for (const Launch& launch : launches_) {
    auto kernel = std::ranges::find(kernels, launch.traffic.kernel, &KernelUsage::name);
    if (kernel == kernels.end()) kernel = kernels.insert(kernel, {launch.traffic.kernel});
    ++kernel->launches;
    kernel->bytes_read += launch.traffic.read;
    kernel->bytes_written += launch.traffic.written;
    kernel->seconds += launch.stop.seconds_since(launch.start);
  }
  return kernels;
}

}  // namespace gnntrain::cuda
