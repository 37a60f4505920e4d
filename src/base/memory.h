// Raw memory for large arrays, and what the process has used of it.
#pragma once

#include <cstddef>

namespace gnntrain {

inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t count, std::size_t unit) { return divide_up(count, unit) * unit; }

// Returns zeroed memory that starts on a cache line, or throws ResourceError. A large block comes
// straight from the kernel, on huge pages where it allows, and costs nothing until it is touched.
void* allocate_zeroed(std::size_t bytes);

// `bytes` must be what was asked for.
void release(void* block, std::size_t bytes) noexcept;

// The most resident memory that this process has held.
std::size_t peak_memory_bytes();

struct PageFaults {
  std::size_t minor = 0;
  std::size_t major = 0;  // These waited for the disk.
};

// Of this process so far.
PageFaults page_faults();

}  // namespace gnntrain
