// The two algorithms of CUB that the kernels use. Each is one launch of one thread, which overwrites its
// workspace.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "stand_in/device.h"

namespace gnntrain::stand_in {

template <class Work>
cudaError_t start_algorithm(void* workspace, std::size_t& bytes, cudaStream_t stream, const Work& work) {
  constexpr std::size_t kWorkspaceBytes = 512;
  if (workspace == nullptr) {
    bytes = kWorkspaceBytes;
    return cudaSuccess;
  }
  if (bytes < kWorkspaceBytes) return cudaErrorInvalidValue;
  void (*kernel)(void*, Work) = [](void* room, Work copy) {
    std::memset(room, 0xFF, kWorkspaceBytes);
    copy();
  };
  return cuda::start_kernel(kernel, dim3(1), dim3(1), stream, workspace, work);
}

}  // namespace gnntrain::stand_in

// NOLINTBEGIN(readability-identifier-naming): the names are CUB's.
namespace cub {

struct DeviceRadixSort {
  // Stable, and by the keys' bits from `first_bit` to before `end_bit` alone.
  static cudaError_t SortPairs(void* workspace, std::size_t& bytes, const std::uint32_t* keys,
                               std::uint32_t* sorted_keys, const std::uint32_t* values,
                               std::uint32_t* sorted_values, std::size_t count, int first_bit, int end_bit,
                               cudaStream_t stream) {
    return gnntrain::stand_in::start_algorithm(workspace, bytes, stream, [=] {
      std::vector<std::size_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(
          order, {}, [&](std::size_t at) { return keys[at] % (std::uint64_t{1} << end_bit) >> first_bit; });
      for (std::size_t at = 0; at < count; ++at) {
        sorted_keys[at] = keys[order[at]];
        sorted_values[at] = values[order[at]];
      }
    });
  }
};

struct DeviceScan {
  template <class T, class Add>
  static cudaError_t ExclusiveScan(void* workspace, std::size_t& bytes, const T* terms, T* sums, Add add,
                                   T start, std::size_t count, cudaStream_t stream) {
    return gnntrain::stand_in::start_algorithm(
        workspace, bytes, stream, [=] { std::exclusive_scan(terms, terms + count, sums, start, add); });
  }
};

}  // namespace cub
// NOLINTEND(readability-identifier-naming)
