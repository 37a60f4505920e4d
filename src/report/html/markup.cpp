#include "report/html/markup.h"

#include "base/utf8.h"

namespace gnntrain::html {
namespace {

std::size_t claimed_length(char first) {
  const auto lead = static_cast<unsigned char>(first);
  return lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

unsigned code_point(std::string_view character) {
  unsigned code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  return code;
}

bool is_control(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string valid;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, claimed_length(text[0]));
    const bool whole = is_utf8(character);
    valid += whole ? character : "\uFFFD";
    text.remove_prefix(whole ? character.size() : 1);
  }
  return valid;
}

std::string escape(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string escaped;
  for (std::string_view rest = valid; !rest.empty();) {
    const std::string_view character = rest.substr(0, claimed_length(rest[0]));
    rest.remove_prefix(character.size());
    const unsigned code = code_point(character);
    if (is_control(code)) {
      escaped += fmt::format("\\u{:04x}", code);
    } else if (character.find_first_of("&<>\"'") == 0) {
      escaped += fmt::format("&#{};", code);
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace gnntrain::html
