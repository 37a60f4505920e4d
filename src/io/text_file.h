#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/array.h"

namespace gnntrain {

inline constexpr std::string_view kDetectEncoding = "auto";

// Whether `read_text` takes this name: "auto" or one that iconv knows.
bool is_known_encoding(const std::string& name);

// Whether the file is UTF-8 and not merely ASCII, which text in another encoding hardly ever is by chance.
bool is_plainly_utf8(const std::filesystem::path& path);

// A file's text as UTF-8, expanded if compressed, without a byte-order mark. Such a mark decides the
// encoding, and "auto" is otherwise UTF-8. `key` is the config key of the encoding, if there is one, for
// messages. Throws DataError.
SharedArray<char> read_text(const std::filesystem::path& path, const std::string& encoding,
                            std::string_view key);

// The same for the `bytes` that `read_unpacked` gives. UTF-8 that `was_checked` is not read again.
SharedArray<char> decode_text(SharedArray<char> bytes, const std::filesystem::path& path,
                              const std::string& encoding, std::string_view key, bool was_checked = false);

// The line, counted from 1, that holds `text[offset]`. Lines end in LF, CRLF or CR.
std::size_t line_number(std::string_view text, std::size_t offset);

}  // namespace gnntrain
