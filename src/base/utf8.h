// UTF-8, by the macros of ICU, which need no library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gnntrain {

// Moves `at` past the character there, and returns it. It is negative if it is not valid.
std::int32_t next_character(std::string_view text, std::size_t& at);

// Where the text stops being UTF-8, if it does.
std::optional<std::size_t> first_invalid_utf8(std::string_view text);
inline bool is_utf8(std::string_view text) { return !first_invalid_utf8(text); }

}  // namespace gnntrain
