#include "base/unicode.h"

#include <iconv.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "base/error.h"
#include "base/utf8.h"

namespace gnntrain {
namespace {

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

constexpr std::size_t kSniffedBytes = 4096;

Converter open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter, iconv_close};
}

void check_icu(UErrorCode status) {
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  require(U_SUCCESS(status) != 0, "ICU lacks its data");
}

std::string normalized(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = form(status);
  check_icu(status);
  std::string result;
  icu::StringByteSink sink(&result);
  normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  check_icu(status);
  return result;
}

}  // namespace

std::optional<std::string> marked_encoding(std::string_view bytes) {
  // Plain text could start as the marks of UTF-7 do.
  if (bytes.starts_with('+')) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  const char* name = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<std::int32_t>(std::min(bytes.size(), kSniffedBytes)), nullptr, &status);
  return name == nullptr ? std::nullopt : std::optional<std::string>(name);
}

std::string composed(std::string_view text) { return normalized(text, icu::Normalizer2::getNFCInstance); }

void for_each_folded_word(std::string_view text, FunctionRef<void(std::string_view)> use) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const icu::LocalUBreakIteratorPointer words(ubrk_open(UBRK_WORD, "root", nullptr, 0, &status));
  const std::string folded = normalized(text, icu::Normalizer2::getNFKCCasefoldInstance);
  const icu::LocalUTextPointer source(utext_openUTF8(nullptr, folded.data(), std::ssize(folded), &status));
  ubrk_setUText(words.getAlias(), source.getAlias(), &status);
  check_icu(status);
  for (std::int32_t begin = 0, end = 0; (end = ubrk_next(words.getAlias())) != UBRK_DONE; begin = end) {
    if (ubrk_getRuleStatus(words.getAlias()) >= UBRK_WORD_NONE_LIMIT)
      use({folded.data() + begin, folded.data() + end});
  }
}

std::string_view currency_sign_of(std::string_view text) {
  if (text.empty()) return {};
  std::size_t last = text.size() - 1;
  while (last > 0 && U8_IS_TRAIL(text[last])) --last;
  for (const std::size_t start : {std::size_t{0}, last}) {
    std::size_t end = start;
    const UChar32 character = next_character(text, end);
    if (character == '$' || (character > 0x7F && u_charType(character) == U_CURRENCY_SYMBOL))
      return text.substr(start, end - start);
  }
  return {};
}

bool can_convert(const std::string& encoding) {
  return !encoding.empty() && open_converter(encoding) != nullptr;
}

Converted to_utf8(std::string_view bytes, const std::string& encoding) {
  const Converter converter = open_converter(encoding);
  Converted result{.is_whole = converter != nullptr};
  Array<char>& text = result.text;
  char* in = const_cast<char*>(bytes.data());  // iconv does not write to it.
  std::size_t left = bytes.size();
  // A last call without input gives up the letter that windows-1255 and windows-1258 hold back, in case an
  // accent follows it.
  for (bool is_last = false; !is_last && result.is_whole;) {
    is_last = left == 0;
    const std::size_t filled = text.size();
    std::size_t room = left + kSniffedBytes;
    text.resize(filled + room);
    char* out = text.data() + filled;
    result.is_whole =
        iconv(converter.get(), is_last ? nullptr : &in, &left, &out, &room) != SIZE_MAX || errno == E2BIG;
    text.resize(text.size() - room);
  }
  return result;
}

}  // namespace gnntrain
