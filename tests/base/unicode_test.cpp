#include "base/unicode.h"

#include <doctest/doctest.h>

#include <string>

namespace gnntrain {
namespace {

TEST_CASE("converted text keeps its last letter, even where an accent could have followed") {
  const auto converted = [](std::string_view bytes, const std::string& encoding) {
    const Converted result = to_utf8(bytes, encoding);
    CHECK(result.is_whole);
    return std::string(result.text.begin(), result.text.end());
  };
  CHECK(converted("d,dog", "windows-1258") == "d,dog");
  CHECK(converted("\xEB\xEF", "windows-1255") == "\u05DB\u05DF");
  CHECK(converted("", "windows-1252").empty());
}

}  // namespace
}  // namespace gnntrain
