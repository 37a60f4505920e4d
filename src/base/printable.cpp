#include "base/printable.h"

#include <fmt/format.h>

#include <utility>

namespace gnntrain {
namespace {

// The control character that starts `text` and its length in bytes, which is 0 if there is none. Those that
// reverse the direction of writing count too.
std::pair<unsigned, std::size_t> leading_control(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7F) return {byte(0), 1};
  if (byte(0) == 0xC2 && byte(1) >= 0x80 && byte(1) < 0xA0) return {byte(1), 2};
  if (byte(0) != 0xE2 || (byte(1) & byte(2) & 0x80) == 0) return {};
  const unsigned code = 0x2000 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F);
  return {code, (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ? 3 : 0};
}

}  // namespace

std::string printable(std::string_view text, bool keeps_layout) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, length] = leading_control(text);
    const bool stays = length == 0 || (keeps_layout && (code == '\n' || code == '\t'));
    shown += stays ? std::string(1, text[0]) : fmt::format("\\u{:04x}", code);
    text.remove_prefix(stays ? 1 : length);
  }
  return shown;
}

}  // namespace gnntrain
