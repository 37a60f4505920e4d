#include "table/open_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "io/compression.h"
#include "io/table_files.h"
#include "table/formats/formats.h"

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

class TableHead final : public Table {
 public:
  TableHead(std::shared_ptr<const Table> whole, std::size_t rows) : whole_(std::move(whole)), rows_(rows) {}

  const std::string& file() const override { return whole_->file(); }
  const std::vector<std::string>& names() const override { return whole_->names(); }
  ColumnKind kind(std::size_t column) const override { return whole_->kind(column); }
  bool suggests_decimal_comma() const override { return whole_->suggests_decimal_comma(); }
  Place place(std::size_t row) const override { return whole_->place(row); }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    struct Enough : std::exception {};
    try {
      whole_->scan([&](const RowBlock& block) {
        visit(block);
        if (block.first_row() + block.size() >= rows_) throw Enough();
      });
    } catch (const Enough&) {
      return;
    }
  }

 private:
  std::shared_ptr<const Table> whole_;
  std::size_t rows_;
};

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

std::unique_ptr<Table> head_of(std::shared_ptr<const Table> table, std::size_t rows) {
  return std::make_unique<TableHead>(std::move(table), rows);
}

std::unique_ptr<Table> open_table(const TableConfig& config, const TableHints& hints) {
  return open_table_files(table_files(config.path), config.format, hints);
}

void expect_column(TableHints& hints, const config::NameOrIndex& column) {
  if (const auto* name = std::get_if<std::string>(&column)) hints.names.push_back(*name);
}

std::size_t find_column(const Table& table, const config::NameOrIndex& column, std::string_view section,
                        std::string_view key) {
  const std::string dotted = fmt::format("{}.{}", section, key);
  return std::visit([&](const auto& given) { return table.column(given, dotted); }, column);
}

bool is_row_number_column(const Table& table, std::size_t column) {
  const std::vector<std::string>& names = table.names();
  if (names[column] == "__index_level_0__") return true;
  return column == 0 && names.size() > 1 && (names[0].empty() || names[0] == "Unnamed: 0") &&
         !names[1].empty();
}

}  // namespace gnntrain
