#include "table/list_text.h"

#include <algorithm>
#include <utility>

namespace gnntrain {
namespace {

// NumPy writes no commas, and breaks long lists into lines.
constexpr std::string_view kGaps = ", \t\r\n";

bool take_quoted(std::string_view& text, std::string& member) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) {
      text.remove_prefix(i + 1);
      return true;
    }
    if (text[i] == '\\' && text.find_first_of("\\\"'", i + 1) == i + 1) ++i;
    member += text[i];
  }
  return false;
}

bool take_bare(std::string_view& text, std::string& member) {
  const std::string_view word = text.substr(0, text.find_first_of(kGaps));
  text.remove_prefix(word.size());
  if (word == "null" || word == "None" || word == "nan") return true;
  member = word;
  return word == "true" || word == "false" ||
         word.find_first_not_of("0123456789+-.eE") == std::string_view::npos;
}

}  // namespace

void ListWriter::add(std::string_view element, bool is_text) {
  if (!std::exchange(is_empty_, false)) out_ += ", ";
  if (element.empty() || !is_text) {
    out_ += element.empty() ? "null" : element;
    return;
  }
  out_ += '"';
  for (const char c : element) {
    if (c == '"' || c == '\\') out_ += '\\';
    out_ += c;
  }
  out_ += '"';
}

bool parse_member_list(std::string_view text, std::vector<std::string>& members) {
  members.clear();
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  text = text.substr(1, text.size() - 2);
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(kGaps), text.size()));
    if (text.empty()) return true;
    std::string member;
    if (!(text[0] == '"' || text[0] == '\'' ? take_quoted(text, member) : take_bare(text, member)))
      return false;
    if (!member.empty()) members.push_back(std::move(member));
  }
}

}  // namespace gnntrain
