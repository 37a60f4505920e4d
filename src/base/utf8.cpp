#include "base/utf8.h"

#include <unicode/utf8.h>

#include <cstring>

namespace gnntrain {

std::int32_t next_character(std::string_view text, std::size_t& at) {
  UChar32 character = 0;
  U8_NEXT(text.data(), at, text.size(), character);
  return character;
}

std::optional<std::size_t> first_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    std::uint64_t word = 0x80;
    if (at + sizeof word <= text.size()) std::memcpy(&word, text.data() + at, sizeof word);
    if ((word & 0x8080808080808080) == 0) {
      at += sizeof word;
    } else if (const std::size_t start = at; next_character(text, at) < 0) {
      return start;
    }
  }
  return std::nullopt;
}

}  // namespace gnntrain
