// Text as Unicode has it: encodings by iconv, and all else by ICU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/array.h"
#include "base/function_ref.h"

namespace gnntrain {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The encoding that a byte-order mark announces, as iconv names it.
std::optional<std::string> marked_encoding(std::string_view bytes);

bool can_convert(const std::string& encoding);

struct Converted {
  Array<char> text;
  bool is_whole = false;  // Otherwise `text` ends where the bytes stopped being valid.
};
Converted to_utf8(std::string_view bytes, const std::string& encoding);

// In the form NFC, where an accent is part of its letter.
std::string composed(std::string_view text);

// The words between Unicode's word boundaries (UAX #29), with their case folded.
void for_each_folded_word(std::string_view text, FunctionRef<void(std::string_view)> use);

// The currency sign that the text starts or ends with, or else nothing.
std::string_view currency_sign_of(std::string_view text);

}  // namespace gnntrain
