// Searches among ascending numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace gnntrain {

// How many of `values`, which ascend, are below `value`. It takes no branch, which would be mispredicted half
// the time.
inline std::size_t count_below(std::span<const std::uint32_t> values, std::uint32_t value) {
  std::size_t place = 0;
  for (std::size_t length = values.size(); length > 1; length -= length / 2)
    place += (values[place + length / 2] < value ? SIZE_MAX : 0) & length / 2;
  return place + (!values.empty() && values[place] < value ? 1 : 0);
}

// Counting from 0, the `index`th whole number that is not among `taken`, which ascend without repeats.
inline std::uint32_t nth_absent(std::span<const std::uint32_t> taken, std::uint32_t index) {
  const auto is_below = [&](const std::uint32_t& value) { return value - (&value - taken.data()) <= index; };
  return index + static_cast<std::uint32_t>(std::partition_point(taken.begin(), taken.end(), is_below) -
                                            taken.begin());
}

// Replaces each of the `indices` by that number. Their searches go in step and take no branch, so they
// overlap.
inline void to_nth_absent(std::span<const std::uint32_t> taken, std::span<std::uint32_t> indices) {
  constexpr std::size_t kAtOnce = 16;
  for (std::size_t first = 0; first < indices.size() && !taken.empty(); first += kAtOnce) {
    const std::span<std::uint32_t> some = indices.subspan(first, std::min(kAtOnce, indices.size() - first));
    std::array<std::uint32_t, kAtOnce> places = {};
    for (auto length = static_cast<std::uint32_t>(taken.size()); length > 1; length -= length / 2) {
      for (std::size_t at = 0; at < some.size(); ++at) {
        const std::uint32_t middle = places[at] + length / 2;
        places[at] += (taken[middle] - middle <= some[at] ? ~0U : 0U) & length / 2;
      }
    }
    for (std::size_t at = 0; at < some.size(); ++at)
      some[at] += places[at] + (taken[places[at]] - places[at] <= some[at] ? 1 : 0);
  }
}

}  // namespace gnntrain
