#include "blocks.h"

#include <fmt/core.h>

#include "base/error.h"
#include "check.h"

namespace gnntrain::cuda {

void FreeDevice::operator()(std::byte* block) const noexcept { cudaFree(block); }
void FreePinned::operator()(std::byte* block) const noexcept { cudaFreeHost(block); }

DeviceBlock allocate_device(std::size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMalloc(&block, bytes);
  if (status == cudaErrorMemoryAllocation) throw_out_of_memory(bytes);
  check(status, "cudaMalloc");
  return DeviceBlock(static_cast<std::byte*>(block));
}

PinnedBlock allocate_pinned(std::size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaHostAlloc(&block, bytes, cudaHostAllocDefault);
  if (status == cudaErrorMemoryAllocation) {
    throw ResourceError(
        fmt::format("{} MB of host memory could not be pinned for the GPU", bytes >> 20),
        "lower runtime.prefetch, train.batch_size or model.hidden, or give the job more memory");
  }
  check(status, "cudaHostAlloc");
  return PinnedBlock(static_cast<std::byte*>(block));
}

std::byte* PinnedRoom::take(std::size_t bytes) {
  if (bytes > bytes_) {
    block_ = allocate_pinned(with_headroom(bytes));
    bytes_ = with_headroom(bytes);
  }
  return block_.get();
}

}  // namespace gnntrain::cuda
