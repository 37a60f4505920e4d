// Sizes and intervals, as a config spells them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gnntrain {

// As a config spells a size: 4096, 512KB or 2GB.
std::optional<std::uint64_t> parse_bytes(std::string_view text);
std::string print_bytes(std::uint64_t bytes);

// A time such as 90s, 10m, 2h or 1d, or else a bare number of steps.
struct Interval {
  std::uint64_t amount = 0;
  bool is_steps = false;  // Otherwise seconds.
};

std::optional<Interval> parse_interval(std::string_view text);
std::string print_interval(const Interval& interval);

}  // namespace gnntrain
