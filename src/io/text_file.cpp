#include "io/text_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/unicode.h"
#include "base/utf8.h"
#include "io/cell_text.h"
#include "io/compression.h"
#include "io/file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kSniffedBytes = 4096;
constexpr std::string_view kUtf8 = "utf-8";

std::string_view view(const SharedArray<char>& bytes) { return {bytes.data(), bytes.size()}; }

std::string encoding_advice(std::string_view key) {
  if (key.empty()) return "save the file as UTF-8";
  return fmt::format(
      "set {} to the file's encoding, such as windows-1252, windows-1251, shift_jis or utf-16le, or save it "
      "as UTF-8",
      key);
}

void reject_binary(std::string_view bytes, const std::filesystem::path& path, std::string_view key) {
  const std::string_view start = bytes.substr(0, kSniffedBytes);
  const auto controls = std::ranges::count_if(start, [](unsigned char c) { return c < '\t' && c != 1; });
  if (static_cast<std::size_t>(controls) * 8 <= start.size()) return;
  throw DataError(
      {path.string()}, "this is not a text file in UTF-8",
      "export the table as CSV, JSON Lines, Parquet or Feather; if it is text, " + encoding_advice(key));
}

// Tiles end before a byte that continues no character, so they find what one pass would.
void check_utf8(std::string_view bytes, const std::filesystem::path& path, std::string_view key) {
  constexpr std::size_t kTextTileBytes = std::size_t{4} << 20;
  const auto start_of = [&](std::size_t tile) {
    std::size_t at = std::min(tile * kTextTileBytes, bytes.size());
    while (at > 0 && at < bytes.size() && (bytes[at] & 0xC0) == 0x80) ++at;
    return at;
  };
  std::vector<std::optional<std::size_t>> faults(divide_up(bytes.size(), kTextTileBytes));
  parallel_for(faults.size(), [&](std::size_t tile) {
    const std::string_view text = bytes.substr(start_of(tile), start_of(tile + 1) - start_of(tile));
    faults[tile] = first_invalid_utf8(text);
    if (tile > 0) release_mapped_pages(text);
  });
  for (std::size_t tile = 0; tile < faults.size(); ++tile) {
    if (const std::optional<std::size_t> fault = faults[tile]) {
      throw DataError({path.string(), line_number(bytes, start_of(tile) + *fault)}, "this line is not UTF-8",
                      encoding_advice(key));
    }
  }
}

Array<char> convert(std::string_view bytes, const std::string& encoding, const std::filesystem::path& path,
                    std::string_view key) {
  const std::string fix = encoding_advice(key);
  if (!can_convert(encoding))
    throw DataError({path.string()}, fmt::format("this system cannot read {}", encoding), fix);
  auto [text, is_whole] = to_utf8(bytes, encoding);
  if (is_whole) return std::move(text);
  throw DataError({path.string(), line_number({text.data(), text.size()}, text.size())},
                  fmt::format("this line is not valid {}", encoding), fix);
}

}  // namespace

bool is_known_encoding(const std::string& name) { return name == kDetectEncoding || can_convert(name); }

bool is_plainly_utf8(const std::filesystem::path& path) {
  const SharedArray<char> bytes = read_unpacked(path);
  return std::ranges::any_of(bytes, [](char c) { return (c & 0x80) != 0; }) && is_utf8(view(bytes));
}

SharedArray<char> read_text(const std::filesystem::path& path, const std::string& encoding,
                            std::string_view key) {
  return decode_text(read_unpacked(path), path, encoding, key);
}

SharedArray<char> decode_text(SharedArray<char> bytes, const std::filesystem::path& path,
                              const std::string& encoding, std::string_view key, bool was_checked) {
  const std::string name = fold_name(marked_encoding(view(bytes)).value_or(encoding));
  if (name != kUtf8 && name != "utf8" && name != kDetectEncoding) {
    bytes = convert(view(bytes), name, path, key);
  } else if (!was_checked) {
    reject_binary(view(bytes), path, key);
    check_utf8(view(bytes), path, key);
  }
  std::string_view text = view(bytes);
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.ends_with('\x1A')) text.remove_suffix(1);  // The end-of-file mark of DOS.
  return {text, std::make_shared<const SharedArray<char>>(bytes)};
}

std::size_t line_number(std::string_view text, std::size_t offset) {
  std::size_t line = 1;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++line;
  }
  return line;
}

}  // namespace gnntrain
