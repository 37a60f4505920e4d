#include "table/formats/record_scanner.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/text_file.h"

namespace gnntrain {

Place NamedText::place(std::size_t offset) const { return {std::string(file), line_number(text, offset)}; }

std::size_t after_lines(std::string_view text, std::size_t lines) {
  std::size_t offset = 0;
  for (; lines > 0 && offset < text.size(); --lines)
    offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
  return offset;
}

bool is_plainly_comment(std::string_view line) {
  const bool has_mark = line.starts_with('#') || line.starts_with('%');
  return has_mark && (line.size() == 1 || line[1] == ' ' || line[1] == line[0]);
}

RecordScanner::RecordScanner(NamedText source, std::size_t offset, char separator)
    : source_(source),
      separator_(separator),
      at_(source.text.data() + offset),
      end_(source.text.data() + source.text.size()),
      stop_(end_),
      record_(at_),
      cell_end_(separator == kWhitespace ? Role::padding : Role::separator) {
  roles_[' '] = roles_['\t'] = Role::padding;
  roles_['\n'] = roles_['\r'] = Role::line_end;
  if (separator != kWhitespace) roles_[static_cast<unsigned char>(separator)] = Role::separator;
}

bool RecordScanner::next(std::vector<std::string_view>& cells) {
  while (at_ < stop_) {
    cells.clear();
    record_ = at_;
    bool is_blank = true;
    do {
      skip_padding();
      const std::string_view cell = at_ != end_ && *at_ == '"' ? quoted_cell() : plain_cell();
      is_blank &= cell.empty();
      cells.emplace_back(cell.data(), cell.size());
      if (cells.size() > kMostCells || offset() - record_offset() > kLongestRecord)
        refuse_long_record(cells.size());
    } while (step_to_next_cell());
    if (!is_blank) return true;
  }
  return false;
}

void RecordScanner::refuse_long_record(std::size_t cells) const {
  throw DataError(source_.place(record_offset()),
                  cells > kMostCells ? fmt::format("this row has over {} cells", kMostCells)
                                     : fmt::format("this row is over {} MB long", kLongestRecord >> 20),
                  "check its line ends and quotes; give very wide features as a .npy or .npz matrix");
}

bool RecordScanner::is_marked_comment(const std::vector<std::string_view>& cells, std::size_t width) const {
  if (!is_plainly_comment(cells[0])) return false;
  // A spreadsheet pads a comment to the table's width.
  const bool is_padded =
      std::all_of(cells.begin() + 1, cells.end(), [](std::string_view cell) { return cell.empty(); });
  return separator_ == kWhitespace || cells.size() != width || is_padded;
}

inline void RecordScanner::skip_padding() {
  while (role(at_) == Role::padding) ++at_;
}

// Moves past a separator and returns true, or past the end of the line.
inline bool RecordScanner::step_to_next_cell() {
  skip_padding();
  const Role found = role(at_);
  if (found == Role::text) return true;
  if (at_ == end_) return false;
  if (*at_++ == '\r' && at_ != end_ && *at_ == '\n') ++at_;
  return found == Role::separator;
}

inline std::string_view RecordScanner::plain_cell() {
  const char* first = at_;
  const char* last = at_;
  while (!ends_cell(role(last))) ++last;
  at_ = last;
  while (last != first && role(last - 1) == Role::padding) --last;
  return {first, last};
}

const char* RecordScanner::closing_quote() const {
  const char* quote = std::find(at_ + 1, end_, '"');
  while (end_ - quote >= 2 && quote[1] == '"') quote = std::find(quote + 2, end_, '"');
  return quote;
}

std::string_view RecordScanner::quoted_cell() {
  const char* closing = closing_quote();
  if (closing != end_) {
    const char* after = closing + 1;
    while (!ends_cell(role(after)) && role(after) == Role::padding) ++after;
    if (ends_cell(role(after))) {
      const std::string_view content(at_ + 1, closing);
      at_ = after;
      return content.find('"') == std::string_view::npos ? content : unescape(content);
    }
  }
  // Tab-separated files are often written without any quoting, so there a quote can be mere text.
  if (separator_ == '\t') return plain_cell();
  throw DataError(source_.place(offset()),
                  closing == end_ ? "a quote opens a cell here and is never closed"
                                  : "the cell that opens with a quote here goes on after its closing quote",
                  R"(put the whole cell in quotes and double each quote inside it: "a ""b"" c")");
}

std::string_view RecordScanner::unescape(std::string_view content) {
  std::string& cell = unescaped_.emplace_back();
  for (std::size_t i = 0; i < content.size(); i += content[i] == '"' ? 2 : 1) cell += content[i];
  return cell;
}

}  // namespace gnntrain
