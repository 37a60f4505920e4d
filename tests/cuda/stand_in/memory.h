// Device and pinned memory. Each allocation is a mapping of its own:
//
//   inaccessible pages | margin | the bytes asked for | margin | inaccessible pages
//
// The margins are what alignment leaves over of the accessible pages. They hold a pattern that shows a write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "stand_in/fault.h"

namespace gnntrain::stand_in {

// In place of the number of a device.
inline constexpr int kPinned = -1;
inline constexpr int kEveryDevice = -2;
inline constexpr int kNoDevice = -3;

inline constexpr int kPoison = 0xFF;  // As a float of any width, NaN.
inline constexpr std::size_t kAlignment = 256;

struct Range {
  std::byte* begin = nullptr;
  std::size_t bytes = 0;

  std::byte* end() const { return begin + bytes; }

  bool holds(const void* address, std::size_t count) const {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
    return offset < bytes && count <= bytes - offset;
  }
};

struct Allocation {
  Range range;  // The bytes asked for.
  Range pages;  // Those and the margins.
  Range mapping;
  int device = kPinned;
  bool exposed = true;
  bool counted = true;
};

class Memory {
 public:
  // Returns poisoned bytes or zeros, or null if the system refuses. Of 1 GiB or more, only the ends are
  // poisoned, and the rest costs nothing until it is touched.
  void* allocate(std::size_t bytes, int device, bool poisoned);
  void release(const Allocation& allocation);

  // The allocation whose mapping holds `address`, or null.
  const Allocation* find(const void* address) const;
  // Whether the bytes lie inside one allocation on `device`, which may be kEveryDevice.
  bool on_device(const void* address, std::size_t bytes, int device) const;
  std::string describe(const void* address) const;

  // Makes the memory of `device` accessible, and that of other devices not. Pinned memory always is.
  void expose(int device);
  // Reports a write to a margin of what is exposed, and undoes it.
  Fault check_margins();

  // What the exposed allocations of under 32 MB hold, end to end.
  std::vector<std::byte> small_contents() const;

  std::size_t live_allocations() const;
  std::size_t used_bytes(int device) const;
  void stop_counting_existing();

 private:
  std::map<const void*, Allocation> allocations_;  // By the start of the mapping.
};

}  // namespace gnntrain::stand_in
