#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gnntrain {

// The number that all of `text` spells in decimal digits, if it lies in [least, most].
inline std::optional<std::uint64_t> whole_number(std::string_view text, std::uint64_t least,
                                                 std::uint64_t most = UINT64_MAX) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most)
    return std::nullopt;
  return number;
}

}  // namespace gnntrain
