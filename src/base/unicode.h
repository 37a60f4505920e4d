// Telling a text's encoding from its bytes, and converting it to UTF-8.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/array.h"

namespace gnntrain {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Utf8Survey {
  bool has_sequences = false;  // Whether any character takes several bytes.
  std::optional<std::size_t> first_invalid;
};

Utf8Survey survey_utf8(std::string_view text);

inline bool is_utf8(std::string_view text) { return !survey_utf8(text).first_invalid; }

// iconv's name for the encoding, if that is UTF-16 or UTF-32.
std::optional<std::string> wide_encoding(std::string_view bytes);

bool can_convert(const std::string& encoding);

struct Converted {
  Array<char> text;
  bool is_whole = false;  // Otherwise `text` ends where the bytes stopped being valid.
};

Converted to_utf8(std::string_view bytes, const std::string& encoding);

}  // namespace gnntrain
