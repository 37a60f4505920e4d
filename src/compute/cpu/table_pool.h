// Memory for the tables of exact evaluation. A run evaluates again and again, and the kernel would zero every
// page of them each time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/array.h"

namespace gnntrain::cpu {

// It never holds more than was once in use together.
class TablePool {
 public:
  std::byte* take(std::size_t bytes) {
    const auto waste = [&](const Block& block) {
      return block.is_taken || block.memory.size() < bytes ? SIZE_MAX : block.memory.size() - bytes;
    };
    auto best = std::ranges::min_element(blocks_, {}, waste);
    if (best == blocks_.end() || waste(*best) > bytes / 8) {
      make_room(bytes);
      best = blocks_.insert(blocks_.end(), {Array<std::byte>(bytes)});
    }
    best->is_taken = true;
    return best->memory.data();
  }

  // Returns whether the block is one of its own.
  bool give_back(const std::byte* start) {
    const auto found =
        std::ranges::find_if(blocks_, [&](const Block& block) { return block.memory.data() == start; });
    if (found != blocks_.end()) found->is_taken = false;
    return found != blocks_.end();
  }

 private:
  struct Block {
    Array<std::byte> memory;
    bool is_taken = false;
  };

  void make_room(std::size_t bytes) {
    std::size_t in_use = bytes;
    std::size_t held = bytes;
    for (const Block& block : blocks_) {
      in_use += block.is_taken ? block.memory.size() : 0;
      held += block.memory.size();
    }
    most_ = std::max(most_, in_use);
    for (auto block = blocks_.begin(); held > most_;) {
      held -= block->is_taken ? 0 : block->memory.size();
      block = block->is_taken ? block + 1 : blocks_.erase(block);
    }
  }

  std::vector<Block> blocks_;
  std::size_t most_ = 0;
};

}  // namespace gnntrain::cpu
