#include "base/memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "base/block_placer.h"
#include "base/error.h"

namespace gnntrain {
namespace {

// The kernel gives huge pages only to aligned ranges, so map one more and trim both ends.
void* map_aligned(std::size_t bytes) {
  if (bytes > SIZE_MAX - 2 * kHugePage) return nullptr;
  const std::size_t length = round_up(bytes, kHugePage);
  void* mapped =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address, kHugePage) - address;
  std::byte* block = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(block + length, kHugePage - lead);
  madvise(block, length, MADV_HUGEPAGE);  // Only a hint: failure costs speed alone.
  return block;
}

void* allocate_small(std::size_t bytes) {
  void* block = nullptr;
  return posix_memalign(&block, kCacheLine, bytes) == 0 ? std::memset(block, 0, bytes) : nullptr;
}

std::atomic<BlockPlacer*> block_placer = nullptr;

BlockPlacer* placer_for(std::size_t bytes) {
  return bytes >= BlockPlacer::kLeastBytes ? block_placer.load(std::memory_order_acquire) : nullptr;
}

}  // namespace

void set_block_placer(BlockPlacer* placer) { block_placer.store(placer, std::memory_order_release); }

void* allocate_zeroed(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (BlockPlacer* placer = placer_for(bytes)) {
    if (void* placed = placer->place(bytes)) return placed;
  }
  void* block = bytes >= kHugePage ? map_aligned(bytes) : allocate_small(bytes);
  if (block == nullptr) {
    throw ResourceError(fmt::format("out of memory: could not allocate {} MB", divide_up(bytes, 1 << 20)),
                        "give the job more memory, or lower train.batch_size, sampler.fanout, model.hidden "
                        "or runtime.prefetch");
  }
  return block;
}

void release(void* block, std::size_t bytes) noexcept {
  if (BlockPlacer* placer = placer_for(bytes); placer != nullptr && placer->take_back(block, bytes)) return;
  if (bytes >= kHugePage) {
    munmap(block, round_up(bytes, kHugePage));
  } else {
    std::free(block);
  }
}

std::size_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

PageFaults page_faults() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return {static_cast<std::size_t>(usage.ru_minflt), static_cast<std::size_t>(usage.ru_majflt)};
}

}  // namespace gnntrain
