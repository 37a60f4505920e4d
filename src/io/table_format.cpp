#include "io/table_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/columnar_table.h"
#include "io/compression.h"
#include "io/json_table.h"
#include "io/stacked_table.h"
#include "io/text_table.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t kSniffedBytes = 4096;

enum class Format { text, json, columnar, empty };
constexpr std::array kFormatNames = {"delimited text", "JSON", "Parquet or Feather"};

// A column may be named PAR1 or ARROW1 too, so what follows a signature must be binary.
bool is_columnar(std::string_view start) {
  const bool is_binary = start.find('\0') != std::string_view::npos;
  const std::array signatures = {"PAR1"sv, "PARE"sv, "ARROW1"sv, "FEA1"sv, "\xFF\xFF\xFF\xFF"sv};
  return is_binary &&
         std::ranges::any_of(signatures, [&](std::string_view own) { return start.starts_with(own); });
}

// What is left is the same in every encoding.
std::string visible_ascii(std::string_view start) {
  std::string text(start);
  std::erase_if(text, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return text;
}

Format format_of(const fs::path& path, const TextFormat& format) {
  const SharedArray<char> bytes = read_unpacked(path, kSniffedBytes);
  const std::string_view start(bytes.data(), std::min(bytes.size(), kSniffedBytes));
  if (start.size() < kSniffedBytes &&
      start.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string_view::npos) {
    return Format::empty;
  }
  if (is_columnar(start)) return Format::columnar;
  if (format.separator != kDetectSeparator) return Format::text;
  const std::string text = visible_ascii(start);
  const bool has_ending = path.extension() == ".jsonl" || path.extension() == ".ndjson";
  const bool is_json = has_ending || text.starts_with("{\"") || text.starts_with("[{\"") || text == "[]";
  return is_json ? Format::json : Format::text;
}

}  // namespace

std::unique_ptr<Table> open_table_files(std::span<const fs::path> files, const TextFormat& format,
                                        const TableHints& hints) {
  if (format.allows_absent_columns && files.size() > 1) {
    std::vector<std::unique_ptr<Table>> parts;
    for (const fs::path& path : files) parts.push_back(open_table_files({&path, 1}, format, hints));
    return stack_tables(std::move(parts));
  }
  std::vector<fs::path> filled;
  Format common = Format::text;
  for (const fs::path& path : files) {
    const Format own = format_of(path, format);
    if (own == Format::empty) continue;
    if (!filled.empty() && own != common) {
      throw DataError(
          {path.string()},
          fmt::format("this file is {}, but {} is {}", kFormatNames.at(static_cast<std::size_t>(own)),
                      filled[0].string(), kFormatNames.at(static_cast<std::size_t>(common))),
          fmt::format("narrow {}.path to files of one format, as with *.parquet", hints.section));
    }
    common = own;
    filled.push_back(path);
  }
  if (common == Format::columnar) return open_columnar_table(std::move(filled));
  if (common == Format::json) return open_json_table(filled, format, hints.section);
  return open_text_table({files.begin(), files.end()}, format, hints);
}

}  // namespace gnntrain
