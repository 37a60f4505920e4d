#include "io/cell_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "base/unicode.h"

namespace gnntrain {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr std::string_view kNarrowSpace = "\xE2\x80\xAF";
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
      mark == DecimalMark::point ? "," : ".", " ", "'", kNoBreakSpace, kNarrowSpace, "\xE2\x80\x99"};
  return std::ranges::any_of(marks, [&](std::string_view group_mark) { return consume(text, group_mark); });
}

// The spelling of people: rewrites the text in that of programs.
std::optional<double> parse_typeset(std::string_view text, DecimalMark mark, std::string_view exponent = "") {
  std::array<char, 80> plain{};
  if (text.size() + exponent.size() > plain.size()) return std::nullopt;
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
  return parse_plain({plain.data(), std::ranges::copy(exponent, out).out});
}

// Spreadsheets put a no-break space between a number and its unit.
std::string_view trim_gaps(std::string_view text) {
  text = trim(text);
  for (const std::string_view gap : {kNoBreakSpace, kNarrowSpace}) {
    consume(text, gap);
    if (text.ends_with(gap)) text.remove_suffix(gap.size());
  }
  return text;
}

// Returns whether it had a minus sign, or an accountant's brackets.
bool take_debt(std::string_view& text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return consume(text, "-") || consume(text, kMinusSign);
  text = trim(text.substr(1, text.size() - 2));
  return true;
}

std::optional<double> parse_amount(std::string_view text, DecimalMark mark) {
  if (text.ends_with('%')) return parse_typeset(trim_gaps(text.substr(0, text.size() - 1)), mark, "e-2");
  const std::string_view currency = currency_of(text);
  if (currency.empty()) return std::nullopt;
  bool is_debt = take_debt(text);
  const bool leads = consume(text, currency);
  if (!leads) text.remove_suffix(currency.size());
  text = trim_gaps(text);
  if (text == "-") return 0;  // As accountants write it.
  is_debt |= take_debt(text);
  // $1,234 has no three decimals.
  if (leads && mark == DecimalMark::comma && text.size() > 4 && text[text.size() - 4] == ',' &&
      text[0] != '0')
    return std::nullopt;
  const std::optional<double> value = parse_typeset(text, mark);
  return value && is_debt ? -*value : value;
}

// Takes a number without a sign, and `unit` after it.
std::optional<double> take_count(std::string_view& text, std::string_view unit) {
  const std::size_t size = std::min(text.find_first_not_of("0123456789."), text.size());
  if (!text.substr(size).starts_with(unit)) return std::nullopt;
  const std::optional<double> count = parse_plain(text.substr(0, size));
  if (count) text.remove_prefix(size + unit.size());
  return count;
}

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

// 1:02:03, or 2:03.5. Without a fraction, 2:03 could as well be hours, or a score.
std::optional<double> parse_clock(std::string_view text) {
  const auto colons = std::ranges::count(text, ':');
  if (colons != 2 && (colons != 1 || text.find('.') == text.npos)) return std::nullopt;
  if (text.substr(0, text.rfind(':')).find('.') != text.npos) return std::nullopt;
  const std::optional<double> hours = colons == 2 ? take_count(text, ":") : 0;
  if (colons == 2 && leading_digits(text) != 2) return std::nullopt;
  const std::optional<double> minutes = take_count(text, ":");
  if (!hours || !minutes || leading_digits(text) != 2) return std::nullopt;
  const std::optional<double> seconds = take_count(text, "");
  if (!seconds || !text.empty() || *seconds > kMinute) return std::nullopt;
  return *hours * kHour + *minutes * kMinute + *seconds;
}

// As ISO 8601 has it, P1DT2H3M4.5S, or as pandas and PostgreSQL do: 1 days 02:03:04.5.
std::optional<double> parse_duration(std::string_view text) {
  const double sign = consume(text, "-") ? -1 : 1;
  if (consume(text, "P")) {
    double seconds = take_count(text, "D").value_or(0) * kDay;
    if (!consume(text, "T") || text.empty()) return std::nullopt;
    for (const auto& [unit, size] : {std::pair{"H", kHour}, {"M", kMinute}, {"S", 1}})
      seconds += take_count(text, unit).value_or(0) * size;
    return text.empty() ? std::optional(sign * seconds) : std::nullopt;
  }
  if (text.empty() || !is_digit(text[0])) return std::nullopt;
  const std::optional<double> days = take_count(text, " day");
  if (days) {
    for (const std::string_view filler : {"s", ",", " ", "+"}) consume(text, filler);
  }
  const std::optional<double> clock = days && text.empty() ? 0 : parse_clock(text);
  if (!clock) return std::nullopt;
  return days ? sign * *days * kDay + *clock : sign * *clock;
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
  if (const auto value = parse_typeset(text, mark)) return value;
  if (const auto value = parse_amount(text, mark)) return value;
  return parse_duration(text);
}

std::string_view currency_of(std::string_view text) {
  constexpr std::size_t kLongestCountry = 3;
  text = trim(text);
  take_debt(text);
  std::size_t letters = 0;
  while (letters < std::min(text.size(), kLongestCountry) && text[letters] >= 'A' && text[letters] <= 'Z')
    ++letters;
  return text.substr(letters).starts_with('$') ? text.substr(0, letters + 1) : currency_sign_of(text);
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
