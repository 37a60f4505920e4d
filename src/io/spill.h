// Work on more data than memory holds. Large arrays then lie in mapped files without a name, and read and
// write as before, so the code that uses them need only go through them in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/array.h"
#include "base/function_ref.h"

namespace gnntrain {

struct MemoryLimit {
  std::size_t bytes = SIZE_MAX;
  std::string name;  // Such as "runtime.memory_limit".
  std::string remedy;
};

struct SpillLimits {
  MemoryLimit share;         // Arrays are spilled so as to keep within this.
  MemoryLimit most = share;  // More is refused. A rank may pass its share of a host, as one imports for all.
  MemoryLimit fatal;         // Here the system would kill the process.
};

// While it lives, the process is held to the limits, the pages of mapped files included. A large Array for
// which there is no room goes to a ScratchFile in `folder`, unless it is under a KeepInMemory. What can be in
// neither place is a ResourceError; and if other memory passes the limit, a MemoryWatch ends the process with
// one. Only one may be alive at a time. Arrays may outlive it.
class SpillScope {
 public:
  // The program's buffers take a good part of this, so a lower limit makes more spill, but refuses no more.
  static constexpr std::size_t kLeastHeldLimit = std::size_t{64} << 20;

  SpillScope(std::optional<std::filesystem::path> folder, const SpillLimits& limits);
  ~SpillScope();
  SpillScope(const SpillScope&) = delete;
  SpillScope& operator=(const SpillScope&) = delete;

  // Whether anything has gone to the disk under the scope that is alive.
  static bool has_spilled();

  // Whether so much more would leave half of the limit free. Without a scope it would.
  static bool has_room_for(std::size_t bytes);

  // Zeroed, and aligned as an Array. It is spilled as one is, and also if it takes a quarter of the limit.
  static std::shared_ptr<void> allocate(std::size_t bytes);
};

// While it lives, the large Arrays that this thread allocates under a SpillScope are spilled even if there is
// room. It is for those that last for the whole run, and of which a step reads little.
class PreferDisk {
 public:
  static constexpr std::size_t kLeastBytes = std::size_t{1} << 20;

  explicit PreferDisk(bool prefers) : outer_(current) { current = prefers; }
  ~PreferDisk() { current = outer_; }
  PreferDisk(const PreferDisk&) = delete;
  PreferDisk& operator=(const PreferDisk&) = delete;

  static bool applies_to(std::size_t bytes) { return current && bytes >= kLeastBytes; }

 private:
  static inline thread_local bool current = false;

  bool outer_;
};

// For work that has a way of its own to use the disk.
struct SpillRoom {
  std::filesystem::path folder;  // For its ScratchFiles.
  std::size_t memory = 0;        // What its buffers may take.
};

// What some work would take in memory.
struct MemoryNeed {
  std::size_t least = 0;
  std::size_t most = 0;
  bool reads_disk_at_random = false;
};

// Calls `on_disk` and returns true if a SpillScope is alive that has no room for `need`. If the disk cannot
// serve, it returns false where the work might yet fit in memory, and otherwise throws ResourceError.
bool spill_if_needed(const MemoryNeed& need, FunctionRef<void(const SpillRoom&)> on_disk);

// A copy in a mapped file without a name, under TMPDIR; or the bytes themselves, if there is no room.
SharedArray<char> moved_to_disk(const SharedArray<char>& bytes);

// Of a fixed size, and all zero at first.
template <class T>
class SpillArray : public std::span<T> {
 public:
  explicit SpillArray(std::size_t size) : SpillArray(SpillScope::allocate(size * sizeof(T)), size) {}

  SharedArray<T> share() const { return {*this, owner_}; }

 private:
  SpillArray(const std::shared_ptr<void>& owner, std::size_t size)
      : std::span<T>(static_cast<T*>(owner.get()), size), owner_(owner) {}

  std::shared_ptr<void> owner_;
};

}  // namespace gnntrain
