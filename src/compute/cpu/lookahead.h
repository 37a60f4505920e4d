#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "base/memory.h"
#include "compute/device.h"

namespace gnntrain::cpu {

// Memory that the next tile will need. A kernel that is bound by arithmetic fetches a few lines of
// it between its inner loops, so that main memory works while the vector units do.
class Lookahead {
 public:
  // Only a hint, so ranges beyond the first few are dropped.
  void add(ConstMixed rows) {
    if (added_ == ranges_.size() || rows.size() == 0) return;
    ranges_[added_++] = {rows.data.address(), divide_up(rows.rows * rows.row_bytes(), kCacheLine)};
  }

  void fetch(std::size_t lines) {
    if (current_ == added_) return;
    Range& range = ranges_[current_];
    const std::size_t count = std::min(lines, range.lines);
    for (std::size_t line = 0; line < count; ++line) __builtin_prefetch(range.next + line * kCacheLine, 0, 2);
    range.lines -= count;
    if (range.lines == 0) {
      ++current_;
    } else {
      range.next += count * kCacheLine;
    }
  }

  void fetch_rest() {
    while (current_ < added_) fetch(ranges_[current_].lines);
  }

 private:
  struct Range {
    const std::byte* next;
    std::size_t lines;
  };

  std::array<Range, 8> ranges_{};
  std::size_t added_ = 0;
  std::size_t current_ = 0;
};

}  // namespace gnntrain::cpu
