// The one way to start a kernel. The tests compile these same sources for the host, against a stand-in for
// the device, so kernels use no launch syntax, no inline PTX and only static shared memory.
#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cstddef>
#include <cstdint>

#include "base/error.h"
#include "base/memory.h"
#include "check.h"
#include "queue.h"

#ifdef GNNTRAIN_CUDA_STAND_IN
#include "stand_in/device.h"
#endif

// The first two go before a loop that must be unrolled, and one that would then take too many registers. The
// third goes on a kernel that waits on memory: it holds it to 40 registers, so that six blocks share a
// multiprocessor.
#ifdef __CUDA_ARCH__
#define GNNTRAIN_UNROLL _Pragma("unroll")
#define GNNTRAIN_NO_UNROLL _Pragma("unroll 1")
#define GNNTRAIN_GATHER_BOUNDS(aligned) \
  __launch_bounds__(kBlockThreads, (aligned) && __CUDA_ARCH__ >= 800 ? 6 : 4)
#else
#define GNNTRAIN_UNROLL
#define GNNTRAIN_NO_UNROLL
#define GNNTRAIN_GATHER_BOUNDS(aligned)
#endif

namespace gnntrain::cuda {

inline constexpr unsigned kWarpLanes = 32;
inline constexpr unsigned kBlockWarps = 8;
inline constexpr unsigned kBlockThreads = kBlockWarps * kWarpLanes;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

// In blocks of kBlockThreads.
struct Grid {
  std::size_t x = 1;
  std::size_t y = 1;
};

constexpr Grid a_thread_each(std::size_t items) { return {divide_up(items, kBlockThreads)}; }
constexpr Grid a_warp_each(std::size_t items) { return {divide_up(items, kBlockWarps)}; }

__device__ __forceinline__ std::size_t thread_item() {
  return std::size_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}
__device__ __forceinline__ std::size_t warp_item() { return thread_item() / kWarpLanes; }
__device__ __forceinline__ unsigned lane() { return threadIdx.x % kWarpLanes; }

// For a value that all lanes have. Once the compiler knows so, it keeps no registers for lanes that part
// ways.
__device__ __forceinline__ std::uint32_t uniform(std::uint32_t value) {
  return __shfl_sync(kAllLanes, value, 0);
}

// An empty grid starts nothing.
template <class... Parameters, class... Arguments>
void launch(Queue& queue, const Traffic& traffic, void (*kernel)(Parameters...), Grid grid,
            const Arguments&... arguments) {
  constexpr std::size_t kMostY = 65'535;
  if (grid.x == 0 || grid.y == 0) return;
  if (grid.x > INT_MAX || grid.y > kMostY) {
    throw ResourceError("a matrix is too large for one launch on the GPU",
                        "lower model.hidden, the number of features or train.batch_size");
  }
  const dim3 blocks(static_cast<unsigned>(grid.x), static_cast<unsigned>(grid.y));
  queue.issue(traffic, [&] {
    const std::uint64_t which = reinterpret_cast<std::uintptr_t>(kernel);
    cudaStream_t stream = queue.stream.to_launch({&which, 1});
#ifdef GNNTRAIN_CUDA_STAND_IN
    check(start_kernel(kernel, blocks, dim3(kBlockThreads), stream, arguments...), "a launch");
#else
  const cudaLaunchConfig_t config = {
      .gridDim = blocks, .blockDim = dim3(kBlockThreads), .stream = stream};
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "a launch");
#endif
  });
}

}  // namespace gnntrain::cuda
