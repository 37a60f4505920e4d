// Arrays that may be larger than memory.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "base/array.h"

namespace gnntrain {

// While it lives, a SpillArray of `least_bytes` or more is a mapped file without a name in `folder`, if there
// is room for it. Only one may be alive at a time.
class SpillScope {
 public:
  SpillScope(std::filesystem::path folder, std::size_t least_bytes);
  ~SpillScope();
  SpillScope(const SpillScope&) = delete;
  SpillScope& operator=(const SpillScope&) = delete;

  // Zeroed, and aligned as an Array.
  static std::shared_ptr<void> allocate(std::size_t bytes);

 private:
  std::filesystem::path folder_;
  std::size_t least_bytes_;
};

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
