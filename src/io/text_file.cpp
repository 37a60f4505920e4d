#include "io/text_file.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/unicode.h"
#include "io/cell_text.h"
#include "io/compression.h"
#include "io/file.h"

namespace gnntrain {
namespace {

constexpr std::size_t kSniffedBytes = 4096;
constexpr std::string_view kUtf8 = "utf-8";

std::string_view view(const SharedArray<char>& bytes) { return {bytes.data(), bytes.size()}; }

void reject_binary(std::string_view bytes, const std::filesystem::path& path) {
  const std::string_view start = bytes.substr(0, kSniffedBytes);
  const bool has_signature = start.starts_with("\xD0\xCF\x11\xE0") || start.starts_with("\x93NUMPY") ||
                             (bytes.starts_with("PAR1") && bytes.ends_with("PAR1"));
  const auto controls = std::ranges::count_if(start, [](unsigned char c) { return c < '\t' && c != 1; });
  if (has_signature || static_cast<std::size_t>(controls) * 8 > start.size()) {
    throw DataError({path.string()}, "this is not a text file",
                    "export the table as CSV, JSON Lines, Parquet or Feather");
  }
}

std::string encoding_advice(std::string_view key) {
  if (key.empty()) return "save the file as UTF-8";
  return fmt::format("set {} to the file's encoding, such as windows-1252 or shift_jis, or save it as UTF-8",
                     key);
}

// Tiles end before a byte that continues no character, so they find what one pass would.
Utf8Survey survey_in_tiles(std::string_view bytes) {
  constexpr std::size_t kTextTileBytes = std::size_t{4} << 20;
  const auto start_of = [&](std::size_t tile) {
    std::size_t at = std::min(tile * kTextTileBytes, bytes.size());
    while (at > 0 && at < bytes.size() && (bytes[at] & 0xC0) == 0x80) ++at;
    return at;
  };
  std::vector<Utf8Survey> tiles(divide_up(bytes.size(), kTextTileBytes));
  parallel_for(tiles.size(), [&](std::size_t tile) {
    const std::string_view text = bytes.substr(start_of(tile), start_of(tile + 1) - start_of(tile));
    tiles[tile] = survey_utf8(text);
    if (tiles[tile].first_invalid) *tiles[tile].first_invalid += start_of(tile);
    if (tile > 0) release_mapped_pages(text);
  });
  Utf8Survey all;
  for (const Utf8Survey& tile : tiles) {
    all.has_sequences |= tile.has_sequences;
    if (!all.first_invalid) all.first_invalid = tile.first_invalid;
  }
  return all;
}

std::string detect_encoding(std::string_view bytes, const std::filesystem::path& path, std::string_view key) {
  if (auto wide = wide_encoding(bytes)) return *std::move(wide);
  reject_binary(bytes, path);
  const Utf8Survey survey = survey_in_tiles(bytes);
  if (!survey.first_invalid) return std::string(kUtf8);
  const std::size_t line = line_number(bytes, *survey.first_invalid);
  if (survey.has_sequences) {
    throw DataError({path.string(), line},
                    "this line is not UTF-8, though other text in the file looks like it",
                    encoding_advice(key));
  }
  spdlog::warn("{}:{}: not UTF-8, so read as Windows-1252; if it is not that, {}", path.string(), line,
               encoding_advice(key));
  return "windows-1252";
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

SharedArray<char> read_text(const std::filesystem::path& path, const std::string& encoding,
                            std::string_view key) {
  const SharedArray<char> bytes = read_unpacked(path);
  return decode_text(bytes, path, choose_encoding(view(bytes), path, encoding, key), key);
}

std::string choose_encoding(std::string_view bytes, const std::filesystem::path& path,
                            const std::string& encoding, std::string_view key) {
  return encoding == kDetectEncoding ? detect_encoding(bytes, path, key) : encoding;
}

SharedArray<char> decode_text(SharedArray<char> bytes, const std::filesystem::path& path,
                              const std::string& encoding, std::string_view key) {
  const std::string name = fold_name(encoding);
  if (name != kUtf8 && name != "utf8") bytes = convert(view(bytes), name, path, key);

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
