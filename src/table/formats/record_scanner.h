// Cuts delimited text into records and cells, by RFC 4180. Lines may also end in LF or CR, spaces
// around a cell are dropped unless they are inside its quotes, and blank rows are passed over.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gnntrain {

// As a separator, this stands for any run of spaces and tabs.
inline constexpr char kWhitespace = ' ';

inline constexpr std::size_t kMostCells = 1'000'000;
inline constexpr std::size_t kLongestRecord = std::size_t{64} << 20;

// A file's text and its name. Both must outlive whatever refers to them.
struct NamedText {
  std::string_view file;
  std::string_view text;

  // Counts the lines before `offset`, so it is for messages only.
  Place place(std::size_t offset) const;
};

// Where the text goes on after so many lines.
std::size_t after_lines(std::string_view text, std::size_t lines);

// "#tag" may be an id or a column's name, so that is left to be judged by its cells.
bool is_plainly_comment(std::string_view line);

class RecordScanner {
 public:
  // `offset` must not be inside quotes.
  RecordScanner(NamedText source, std::size_t offset, char separator);

  // Replaces `cells` with those of the next record, or returns false at the end. They point into the
  // text, or into the scanner if they had doubled quotes. Throws DataError for a stray quote, or past a
  // limit.
  bool next(std::vector<std::string_view>& cells);

  // Whether the last record is marked as a comment and is no row of a table that is `width` wide.
  bool is_comment(const std::vector<std::string_view>& cells, std::size_t width) const {
    return (*record_ == '#' || *record_ == '%') && is_marked_comment(cells, width);
  }

  // Where the last record starts, and where the search for the next one will.
  std::size_t record_offset() const { return offset_of(record_); }
  std::size_t offset() const { return offset_of(at_); }

  // From now on, a record that starts at `offset` or later counts as the end.
  void stop_at(std::size_t offset) { stop_ = source_.text.data() + offset; }

 private:
  enum class Role : unsigned char { text, padding, separator, line_end };

  std::size_t offset_of(const char* at) const { return static_cast<std::size_t>(at - source_.text.data()); }
  Role role(const char* at) const {
    return at == end_ ? Role::line_end : roles_[static_cast<unsigned char>(*at)];
  }
  bool ends_cell(Role role) const { return role >= cell_end_; }
  bool is_marked_comment(const std::vector<std::string_view>& cells, std::size_t width) const;
  void skip_padding();
  [[noreturn]] void refuse_long_record(std::size_t cells) const;
  bool step_to_next_cell();
  std::string_view plain_cell();
  std::string_view quoted_cell();
  const char* closing_quote() const;
  std::string_view unescape(std::string_view content);

  NamedText source_;
  char separator_;
  const char* at_;
  const char* end_;
  const char* stop_;
  const char* record_;
  std::array<Role, 256> roles_{};
  Role cell_end_;  // This role and those after it end a cell.
  std::deque<std::string> unescaped_;
};

}  // namespace gnntrain
