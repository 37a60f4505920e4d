// Lets large arrays lie somewhere else than in memory.
#pragma once

#include <cstddef>

namespace gnntrain {

// Is asked by `allocate_zeroed` and `release`, from any thread, about each block of kLeastBytes or more.
class BlockPlacer {
 public:
  static constexpr std::size_t kLeastBytes = std::size_t{64} << 10;

  virtual ~BlockPlacer() = default;

  // A zeroed block, or null for one that is to be in memory. May throw ResourceError.
  virtual void* place(std::size_t bytes) = 0;

  // Returns whether `place` gave the block, which is then freed.
  virtual bool take_back(void* block, std::size_t bytes) noexcept = 0;
};

// Null for none. A placer must stay in force while a block that it gave is alive, and must never be
// destroyed.
void set_block_placer(BlockPlacer* placer);

// While it lives, the blocks that this thread allocates stay in memory. It is for those that are used at
// random, where a disk would be a thousand times as slow.
class KeepInMemory {
 public:
  // `purpose` completes "memory is needed for ...". Null lifts an outer one.
  explicit KeepInMemory(const char* purpose) : outer_(current) { current = purpose; }
  ~KeepInMemory() { current = outer_; }
  KeepInMemory(const KeepInMemory&) = delete;
  KeepInMemory& operator=(const KeepInMemory&) = delete;

  // That of the innermost on this thread, or null.
  static const char* purpose() { return current; }

 private:
  static inline thread_local const char* current = nullptr;

  const char* outer_;
};

}  // namespace gnntrain
