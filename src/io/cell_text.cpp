#include "io/cell_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <limits>

namespace gnntrain {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kMinusSign = "\xE2\x88\x92";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_word(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, to_lower);
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

// The spelling of programs: no grouping, a decimal point.
std::optional<double> parse_plain(std::string_view text) {
  constexpr std::size_t kMostExactDigits = 15;
  if (!text.empty() && text.size() <= kMostExactDigits) {
    std::int64_t whole = 0;
    std::size_t digits = 0;
    for (; digits < text.size() && is_digit(text[digits]); ++digits)
      whole = 10 * whole + (text[digits] - '0');
    if (digits == text.size()) return static_cast<double>(whole);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range) return std::strtod(std::string(text).c_str(), nullptr);
  return value;
}

bool consume_group_mark(std::string_view& text, DecimalMark mark) {
  const std::array<std::string_view, 6> marks = {
      mark == DecimalMark::point ? "," : ".", " ", "'", kNoBreakSpace, "\xE2\x80\xAF", "\xE2\x80\x99"};
  return std::ranges::any_of(marks, [&](std::string_view group_mark) { return consume(text, group_mark); });
}

// The spelling of people: rewrites the text in that of programs.
std::optional<double> parse_typeset(std::string_view text, DecimalMark mark) {
  std::array<char, 80> plain{};
  if (text.size() > plain.size()) return std::nullopt;
  char* out = plain.data();
  const auto copy = [&](std::size_t count) {
    out = std::copy_n(text.data(), count, out);
    text.remove_prefix(count);
  };

  if (consume(text, "-") || consume(text, kMinusSign)) {
    *out++ = '-';
  } else {
    consume(text, "+");
  }
  const std::size_t digits = leading_digits(text);
  const bool may_be_grouped = digits >= 1 && digits <= 3 && text[0] != '0';
  copy(digits);
  while (may_be_grouped && consume_group_mark(text, mark)) {
    if (leading_digits(text) != 3) return std::nullopt;
    copy(3);
  }
  if (consume(text, mark == DecimalMark::point ? "." : ",")) *out++ = '.';
  if (text.find_first_not_of("0123456789eE+-") != std::string_view::npos) return std::nullopt;
  if (digits == 0 && leading_digits(text) == 0) return std::nullopt;
  copy(text.size());
  return parse_plain({plain.data(), out});
}

std::string_view without_brackets(std::string_view text) {
  for (const std::string_view pair : {"[]", "()", "{}"}) {
    if (text.starts_with(pair[0]) && text.ends_with(pair[1])) return text.substr(1, text.size() - 2);
  }
  return text;
}

}  // namespace

std::string fold_name(std::string_view name) {
  std::string folded;
  bool after_gap = false;
  name = trim(name);
  if (name.size() > 1) consume(name, "#");
  while (!name.empty()) {
    if (consume(name, " ") || consume(name, "\t") || consume(name, kNoBreakSpace)) {
      after_gap = !folded.empty();
      continue;
    }
    if (after_gap) folded += '_';
    after_gap = false;
    folded += to_lower(name.front());
    name.remove_prefix(1);
  }
  return folded;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Keeps characters whole.
  std::string quoted = "'";
  for (const char c : text.substr(0, size)) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02X}", byte) : std::string(1, c);
  }
  return quoted + (size < text.size() ? "...'" : "'");
}

bool means_missing(std::string_view text) {
  static constexpr std::array<std::string_view, 11> kWords = {"",     "na",   "n/a", "#n/a", "<na>", "nan",
                                                              "null", "none", "\\n", "-",    "?"};
  text = trim(text);
  return std::ranges::any_of(kWords, [&](std::string_view word) { return is_word(text, word); });
}

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  text = trim(text);
  if (mark == DecimalMark::point || text.find('.') == std::string_view::npos) {
    if (const auto value = parse_plain(text)) return value;
  }
  if (means_missing(text)) return kMissing;
  if (is_word(text, "true")) return 1;
  if (is_word(text, "false")) return 0;
  return parse_typeset(text, mark);
}

bool parse_number_list(std::string_view text, std::vector<double>& values) {
  values.clear();
  text = trim(without_brackets(trim(text)));
  const auto has = [&](char c) { return text.find(c) != std::string_view::npos; };
  const char separator = has(';') ? ';' : has('|') ? '|' : has(',') ? ',' : ' ';
  const DecimalMark mark = separator != ',' && has(',') ? DecimalMark::comma : DecimalMark::point;
  const auto ends_element = [&](char c) { return c == separator || c == '\n' || c == '\r'; };

  while (!text.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if(text, ends_element) - text.begin());
    const std::string_view element = trim(text.substr(0, size));
    const bool is_gap =
        element.empty() && (separator == ' ' || text[std::min(size, text.size() - 1)] != separator);
    text.remove_prefix(std::min(size + 1, text.size()));
    if (is_gap) continue;
    // Grouped thousands inside a list could as well be several elements.
    const bool is_grouped =
        element.find_first_of(mark == DecimalMark::comma ? " ." : " ") != std::string_view::npos;
    const auto value = parse_number(element, mark);
    if (!value || is_grouped) return false;
    values.push_back(*value);
  }
  return true;
}

}  // namespace gnntrain
