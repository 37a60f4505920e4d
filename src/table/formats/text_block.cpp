#include "table/formats/text_block.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

namespace gnntrain {
namespace {

constexpr std::size_t kGroup = 64;  // Bytes that are searched at once; loops over them vectorise.

struct Census {
  std::size_t line_ends = 0;  // CR and LF count one each.
  bool needs_scanner = false;
};

Census take_census(std::string_view piece, char separator) {
  const char tab = separator == '\t' ? '"' : '\t';
  Census census;
  for (std::size_t first = 0; first < piece.size(); first += 3 * kGroup) {
    std::uint8_t ends = 0;
    std::uint8_t special = 0;
    for (const char c : piece.substr(first, 3 * kGroup)) {
      ends = static_cast<std::uint8_t>(ends + ((c == '\n') | (c == '\r')));
      special |= static_cast<std::uint8_t>((c == '"') | (c == tab));
    }
    census.line_ends += ends;
    census.needs_scanner |= special != 0;
  }
  return census;
}

// A bit for each separator and LF among the first kGroup bytes of `text`.
std::uint64_t find_cell_ends(std::string_view text, char separator) {
  std::array<char, kGroup> bytes{};
  if (text.size() >= kGroup) {
    std::memcpy(bytes.data(), text.data(), kGroup);
  } else {
    std::ranges::copy(text, bytes.begin());
  }
  std::array<std::uint8_t, kGroup> found{};
  for (std::size_t i = 0; i < kGroup; ++i)
    found[i] = static_cast<std::uint8_t>((bytes[i] == separator) | (bytes[i] == '\n'));
  // The product moves each byte's lowest bit into the top byte.
  constexpr std::uint64_t kGather =
      std::endian::native == std::endian::little ? 0x0102040810204080 : 0x8040201008040201;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < kGroup; i += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &found[i], sizeof word);
    bits |= word * kGather >> 56 << i;
  }
  return bits;
}

// A cell that had doubled quotes lies outside the text, and stands alone.
std::string_view rest_of_line(const TextFile& file, std::string_view cell) {
  const std::string_view text = file.source.text;
  if (std::less()(cell.data(), text.data()) || std::greater()(cell.data(), text.data() + text.size()))
    return cell;
  const std::string_view rest(cell.data(), text.data() + text.size());
  return trim(rest.substr(0, rest.find_first_of("\r\n")));
}

void check_width(const TextFile& file, std::span<const std::string_view> cells, std::size_t offset) {
  const std::size_t width = file.layout.names.size();
  if (cells.size() > width && std::ranges::all_of(cells.subspan(width), &std::string_view::empty)) return;
  std::string fix = cells.size() > width ? "put quotes around a cell that holds the separator"
                                         : "complete the row or remove it";
  if (has_config_keys(file.section)) {
    fix += fmt::format("; if the table is misread, set {0}.separator, {0}.skip_rows or {0}.{1}", file.section,
                       cells.size() > width ? "row_names" : "short_rows");
  }
  throw DataError(
      file.source.place(offset),
      fmt::format("the row that starts with {} has {} cell{}, but the table has {} column{}", quote(cells[0]),
                  cells.size(), cells.size() == 1 ? "" : "s", width, width == 1 ? "" : "s"),
      std::move(fix));
}

}  // namespace

std::size_t TextBlock::cut(const TextFile& file, std::size_t begin, std::size_t limit) {
  size_ = 0;
  if (begin >= limit) return begin;
  const std::size_t width = file.layout.names.size();
  const std::string_view piece = file.source.text.substr(begin, limit - begin);
  const Census census = take_census(piece, file.layout.separator);
  if (file.layout.allows_short_rows &&
      census.line_ends * width > 64 * std::max(piece.size(), kMostCells / 4)) {
    throw DataError(file.source.place(begin),
                    fmt::format("nearly all of the {} cells are missing from the rows here", width),
                    fmt::format("check {}.separator", file.section));
  }
  // An odd length keeps the columns from meeting in one set of the cache.
  starts_.reset(
      (std::min(census.line_ends,
                piece.size() / (file.layout.allows_short_rows ? 1 : std::max<std::size_t>(width, 1))) +
       2) |
      1);
  cells_.reset(width * starts_.size());
  if (!census.needs_scanner && piece.size() <= kLongestRecord && cut_plain(file, piece)) return limit;

  RecordScanner& scanner = scanner_.emplace(file.source, begin, file.layout.separator);
  scanner.stop_at(limit);
  for (std::vector<std::string_view> cells; scanner.next(cells);) {
    if (scanner.is_comment(cells, width)) continue;
    if (cells.size() < width && file.layout.allows_short_rows) cells.resize(width);
    if (cells.size() > width && file.layout.last_takes_rest) {
      cells[width - 1] = rest_of_line(file, cells[width - 1]);
      cells.resize(width);
    }
    if (cells.size() != width) check_width(file, cells, scanner.record_offset());
    for (std::size_t i = 0; i < width; ++i) cells_[file.columns[i] * starts_.size() + size_] = cells[i];
    starts_[size_] = file.source.text.data() + scanner.record_offset();
    if (!repeats_header(file, size_)) ++size_;
  }
  return scanner.offset();
}

// Files that were joined end to end do so.
inline bool TextBlock::repeats_header(const TextFile& file, std::size_t row) const {
  if (!file.layout.has_header) return false;
  for (std::size_t i = 0; i < file.columns.size(); ++i) {
    if (cells_[file.columns[i] * starts_.size() + row] != file.layout.names[i]) return false;
  }
  return true;
}

// Text without quotes, as programs write it, is cut without a branch for each byte. At anything else this
// gives up and leaves the piece to the scanner, so that both always find the same rows.
bool TextBlock::cut_plain(const TextFile& file, std::string_view piece) {
  const std::size_t width = file.columns.size();
  const char separator = file.layout.separator;
  if (width == 0 || !piece.ends_with('\n')) return false;
  for (std::size_t at = piece.find('\r'); at != piece.npos; at = piece.find('\r', at + 1)) {
    if (piece[at + 1] != '\n') return false;
  }
  const char header_initial = file.layout.has_header ? file.layout.names[0].c_str()[0] : '\n';
  const std::size_t stride = starts_.size();
  const char* cell = piece.data();
  std::size_t row = 0;
  std::size_t column = 0;
  starts_[0] = cell;
  for (std::size_t first = 0; first < piece.size(); first += kGroup) {
    for (std::uint64_t bits = find_cell_ends(piece.substr(first), separator); bits != 0; bits &= bits - 1) {
      const char* end = piece.data() + first + std::countr_zero(bits);
      const bool ends_row = *end == '\n';
      if (ends_row != (column + 1 == width)) return false;
      std::string_view text(cell, end);
      if (text.ends_with('\r')) text.remove_suffix(1);
      if (text.empty() ? column == 0 || separator == kWhitespace : text.front() == ' ' || text.back() == ' ')
        return false;
      cells_[file.columns[column++] * stride + row] = text;
      cell = end + 1;
      if (!ends_row) continue;
      const char initial = *starts_[row];
      if (initial == '#' || initial == '%' || (initial == header_initial && repeats_header(file, row)))
        return false;
      starts_[++row] = cell;
      column = 0;
    }
  }
  size_ = row;
  return true;
}

}  // namespace gnntrain
