// The stream that ops run on, and their scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "blocks.h"
#include "kernel_list.h"
#include "stream.h"

namespace gnntrain::cuda {

// Grows to a high-water mark. Ops on one stream run in turn, so they can share it.
class Scratch {
 public:
  explicit Scratch(Stream& stream) : stream_(stream) {}
  ~Scratch() { stream_.drain_quietly(); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Holds anything, and lasts until the next call.
  template <class T>
  T* take(std::size_t count) {
    return reinterpret_cast<T*>(take_bytes(count * sizeof(T)));
  }

 private:
  std::byte* take_bytes(std::size_t bytes);

  Stream& stream_;
  DeviceBlock block_;
  std::size_t bytes_ = 0;
};

struct Queue {
  explicit Queue(Stream::Priority priority = Stream::Priority::usual) : stream(priority) {}

  // Every launch on the stream is made by a `start` that is called from here, so that none goes uncounted.
  template <class Start>
  void issue(const Traffic& traffic, const Start& start) {
    if (list) list->begin(traffic);
    start();
    if (list) list->end();
    ++launches;
  }

  void zero(std::byte* block, std::size_t bytes);

  Stream stream;
  Scratch partial_sums{stream};
  Scratch gated_gradient{stream};
  Scratch row_totals{stream};
  Scratch rounded_left{stream};
  Scratch rounded_right{stream};
  std::uint64_t launches = 0;
  std::optional<KernelList> list;
};

}  // namespace gnntrain::cuda
