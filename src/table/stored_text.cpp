#include "table/stored_text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/utf8.h"

namespace gnntrain {
namespace {

// NumPy writes no commas, and breaks long lists into lines.
constexpr std::string_view kGaps = ", \t\r\n";

template <class Float>
void write_float(Float value, std::string& out) {
  if (std::isnan(value)) return;
  std::array<char, 32> buffer{};
  // The shortest spelling of 100000 is 1e+05.
  const bool is_whole = std::abs(value) < 1e15 && value == std::trunc(value);
  const auto written = is_whole ? std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::fixed)
                                : std::to_chars(buffer.begin(), buffer.end(), value);
  const std::string_view text(buffer.data(), written.ptr);
  out += text;
  if (text.find_first_of(".en") == std::string_view::npos) out += ".0";
}

// JSON's library reads the escapes of a string. Python's other quote, and a backslash that is none, stay.
std::string without_escapes(std::string_view escaped) {
  std::string strict = "\"";
  std::string literal;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    const bool escapes = escaped[i] == '\\' && i + 1 < escaped.size();
    const char c = escapes ? escaped[++i] : escaped[i];
    if (escapes && c != '\\' && c != '"' && c != '\'') literal += '\\';
    literal += c;
    if (escapes ? c != '\'' : c == '"') strict += '\\';
    strict += escapes && c == 'x' ? "u00" : std::string(1, c);
  }
  const auto parsed = nlohmann::json::parse(strict + '"', nullptr, false);
  return parsed.is_string() ? parsed.get<std::string>() : literal;
}

bool take_quoted(std::string_view& text, std::string& member) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) {
      member = text.substr(1, i - 1);
      if (member.find('\\') != std::string::npos) member = without_escapes(member);
      text.remove_prefix(i + 1);
      return true;
    }
    if (text[i] == '\\') ++i;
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

void write_number(double value, std::string& out) { write_float(value, out); }

void write_number(float value, std::string& out) { write_float(value, out); }

void write_hexadecimal(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.size() == 16 && i >= 4 && i <= 10 && i % 2 == 0) out += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    out += {kDigits[byte / 16], kDigits[byte % 16]};
  }
}

void write_bytes(std::string_view bytes, std::string& out) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  if (std::ranges::any_of(bytes, is_control) || !is_utf8(bytes)) return write_hexadecimal(bytes, out);
  out += bytes;
}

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
