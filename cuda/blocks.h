// Memory on the device, and host memory that it can copy from while the host goes on.
#pragma once

#include <cstddef>
#include <memory>

namespace gnntrain::cuda {

struct FreeDevice {
  void operator()(std::byte* block) const noexcept;
};

struct FreePinned {
  void operator()(std::byte* block) const noexcept;
};

// No stream may have work left that uses a block when it is freed.
using DeviceBlock = std::unique_ptr<std::byte, FreeDevice>;
using PinnedBlock = std::unique_ptr<std::byte, FreePinned>;

// Each starts on a multiple of 256 bytes, and throws ResourceError if there is too little.
DeviceBlock allocate_device(std::size_t bytes);
PinnedBlock allocate_pinned(std::size_t bytes);

// The capacity to take for `bytes`, so that the next, slightly larger batch fits too.
constexpr std::size_t with_headroom(std::size_t bytes) { return bytes + bytes / 4; }

// Pinned memory that grows to a high-water mark.
class PinnedRoom {
 public:
  // Keeps nothing. No stream may still be using what the last call gave.
  std::byte* take(std::size_t bytes);

 private:
  PinnedBlock block_;
  std::size_t bytes_ = 0;
};

}  // namespace gnntrain::cuda
