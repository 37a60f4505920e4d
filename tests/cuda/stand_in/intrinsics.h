// The built-in variables and functions of device code.
#pragma once

#include <vector_types.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <source_location>

#include "stand_in/fiber.h"

namespace gnntrain::stand_in {

inline constexpr unsigned kLanes = 32;

using Site = std::source_location;

// Of the thread that is running.
struct Position {
  uint3 thread = {};
  uint3 block = {};
  dim3 block_size;
  dim3 grid_size;
  unsigned lane = 0;
  std::uint64_t warp_result = 0;
};
extern Position position;

enum class WarpOperation { sync, shuffle, shuffle_xor, shuffle_down, shuffle_up, ballot, any, all };

// The running fiber, and the one whose turn is next. They may be the same.
struct Turn {
  Fiber* from = nullptr;
  Fiber* to = nullptr;

  [[gnu::always_inline]] void take() const {
    if (from != to) from->switch_to(*to);
  }
};

Turn join_warp(WarpOperation operation, unsigned mask, std::uint64_t value, unsigned source, Site site);

// Waits for the lanes in `mask`. A shuffle returns the value of the lane `source`, and a vote the set of
// lanes whose value is not zero. The switch is made in the kernel itself, because the processor mispredicts
// the first return after one, which costs as much as the switch.
__forceinline__ std::uint64_t meet_warp(WarpOperation operation, unsigned mask, std::uint64_t value,
                                        unsigned source, Site site) {
  join_warp(operation, mask, value, source, site).take();
  return position.warp_result;
}

// Waits for every thread of the block that has not returned.
void meet_block(Site site);

// Faults unless the bytes are aligned and inside an allocation.
void check_load(const void* address, std::size_t bytes, std::size_t alignment, Site site);

// The warp is split into groups of `width` lanes.
inline unsigned first_of_group(int width) { return position.lane & ~static_cast<unsigned>(width - 1); }
inline unsigned last_of_group(int width) { return position.lane | static_cast<unsigned>(width - 1); }

template <class T>
__forceinline__ T shuffle(WarpOperation operation, unsigned mask, T value, unsigned source, int width,
                          Site site) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  const bool width_allowed = std::has_single_bit(static_cast<unsigned>(width)) && width <= int{kLanes};
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = meet_warp(operation, mask, bits, width_allowed ? source : kLanes, site);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

__forceinline__ unsigned vote(WarpOperation operation, unsigned mask, int predicate, Site site) {
  return static_cast<unsigned>(meet_warp(operation, mask, predicate != 0, 0, site));
}

// These are brought into the global namespace below.
namespace builtins {

inline constexpr const uint3& threadIdx = position.thread;
inline constexpr const uint3& blockIdx = position.block;
inline constexpr const dim3& blockDim = position.block_size;
inline constexpr const dim3& gridDim = position.grid_size;

inline void __syncthreads(Site site = Site::current()) { meet_block(site); }

__forceinline__ void __syncwarp(unsigned mask = ~0U, Site site = Site::current()) {
  meet_warp(WarpOperation::sync, mask, 0, 0, site);
}

// Unary plus promotes narrow types, as NVIDIA's overloads do.
template <class T>
__forceinline__ auto __shfl_sync(unsigned mask, T value, int lane, int width = kLanes,
                                 Site site = Site::current()) {
  const unsigned source = first_of_group(width) | static_cast<unsigned>(lane & (width - 1));
  return shuffle(WarpOperation::shuffle, mask, +value, source, width, site);
}

template <class T>
__forceinline__ auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = kLanes,
                                     Site site = Site::current()) {
  const unsigned other = position.lane ^ (static_cast<unsigned>(flip) % kLanes);
  const unsigned source = other <= last_of_group(width) ? other : position.lane;
  return shuffle(WarpOperation::shuffle_xor, mask, +value, source, width, site);
}

template <class T>
__forceinline__ auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = kLanes,
                                      Site site = Site::current()) {
  const unsigned other = position.lane + delta % kLanes;
  const unsigned source = other <= last_of_group(width) ? other : position.lane;
  return shuffle(WarpOperation::shuffle_down, mask, +value, source, width, site);
}

template <class T>
__forceinline__ auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = kLanes,
                                    Site site = Site::current()) {
  const bool inside = position.lane >= first_of_group(width) + delta % kLanes;
  const unsigned source = inside ? position.lane - delta % kLanes : position.lane;
  return shuffle(WarpOperation::shuffle_up, mask, +value, source, width, site);
}

__forceinline__ unsigned __ballot_sync(unsigned mask, int predicate, Site site = Site::current()) {
  return vote(WarpOperation::ballot, mask, predicate, site);
}

__forceinline__ int __any_sync(unsigned mask, int predicate, Site site = Site::current()) {
  return vote(WarpOperation::any, mask, predicate, site) != 0;
}

__forceinline__ int __all_sync(unsigned mask, int predicate, Site site = Site::current()) {
  return vote(WarpOperation::all, mask, predicate, site) == mask;
}

template <class T>
T __ldg(const T* address, Site site = Site::current()) {
  check_load(address, sizeof(T), alignof(T), site);
  // Kernels read arrays of one type through vectors of another, against the rules on aliasing.
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }

}  // namespace builtins
}  // namespace gnntrain::stand_in

using namespace gnntrain::stand_in::builtins;  // NOLINT(google-build-using-namespace)
