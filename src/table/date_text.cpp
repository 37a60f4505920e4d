#include "table/date_text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <span>
#include <string>

#include "io/cell_text.h"

namespace gnntrain {
namespace {

constexpr std::size_t kLongestDate = 64;
constexpr double kSecondsPerDay = 86400;

constexpr std::array kPlainDates = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d",  "%d.%m.%Y", "%d-%b-%Y", "%d-%b-%y",
                                    "%d %b %Y", "%d %b, %Y", "%b %d, %Y", "%b %d %Y", "%d %b %y", "%d/%b/%Y"};
constexpr std::array kDayFirstDates = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"};
constexpr std::array kMonthFirstDates = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool consume(const char*& text, const char* format, std::tm& fields) {
  const char* rest = strptime(text, format, &fields);
  if (rest != nullptr) text = rest;
  return rest != nullptr;
}

// If all of `text` is a time of day, or nothing.
std::optional<Instant> parse_time(const char* text) {
  if (*text == '\0') return Instant();
  if (*text == ',') ++text;
  if (*text != 'T' && *text != ' ') return std::nullopt;
  std::tm fields{};
  if (!consume(++text, "%H:%M", fields)) return std::nullopt;
  consume(text, ":%S", fields);
  double fraction = 0;
  if (*text == '.' && is_digit(text[1])) {
    char* rest = nullptr;
    fraction = std::strtod(text, &rest);
    text = rest;
  }
  while (*text == ' ') ++text;
  const bool is_afternoon = std::toupper(static_cast<unsigned char>(*text)) == 'P';
  std::tm zone{};
  if (*text != '\0' && consume(text, "%p", zone))
    fields.tm_hour = fields.tm_hour % 12 + (is_afternoon ? 12 : 0);
  if (!consume(text, " UTC", zone)) consume(text, " GMT", zone);
  consume(text, "%z", zone);
  if (*text != '\0') return std::nullopt;
  return Instant{0, (fields.tm_hour * 60 + fields.tm_min) * 60 + fields.tm_sec - zone.tm_gmtoff, fraction};
}

std::optional<Instant> parse_as(const char* text, std::span<const char* const> formats) {
  using std::chrono::year;
  for (const char* format : formats) {
    std::tm fields{};
    const char* rest = text;
    if (!consume(rest, format, fields)) continue;
    const auto date = year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
    // %Y takes one digit as gladly as four.
    if (!date.ok() || date.year() < year(1000)) continue;
    if (const auto time = parse_time(rest)) {
      return Instant{std::chrono::sys_days(date).time_since_epoch().count(), time->seconds, time->fraction};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  const std::optional<Instant> instant = parse_instant(text, order);
  if (!instant) return std::nullopt;
  return static_cast<double>(instant->days) +
         (static_cast<double>(instant->seconds) + instant->fraction) / kSecondsPerDay;
}

std::optional<Instant> parse_instant(std::string_view text, DateOrder order) {
  if (text.size() > kLongestDate || std::ranges::count_if(text, is_digit) < 3) return std::nullopt;
  const std::string whole(trim(text));
  const char* start = whole.c_str();
  std::tm weekday{};
  if (!is_digit(*start) && !consume(start, "%a, ", weekday)) consume(start, "%a ", weekday);
  if (const auto instant = parse_as(start, kPlainDates)) return instant;
  // Without their zeros, three numbers between dots are more likely a version.
  if (whole.substr(0, whole.find(' ')).size() == 8) {
    if (const auto instant = parse_as(start, std::array{"%d.%m.%y"})) return instant;
  }
  return parse_as(start, order == DateOrder::day_first ? kDayFirstDates : kMonthFirstDates);
}

}  // namespace gnntrain
