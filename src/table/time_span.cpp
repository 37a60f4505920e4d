#include "table/time_span.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "table/edge_columns.h"

namespace gnntrain {
namespace {

constexpr std::array<std::pair<char, double>, 5> kSpanUnits = {
    {{'w', 604'800}, {'d', 86'400}, {'h', 3600}, {'m', 60}, {'s', 1}}};

// In seconds, if it has a unit.
std::optional<double> span_amount(std::string_view text) {
  double amount = 0;
  const char* end = text.data() + text.size();
  const char* rest = std::from_chars(text.data(), end, amount).ptr;
  if (!(amount > 0) || !std::isfinite(amount)) return std::nullopt;
  for (const auto& [letter, seconds] : kSpanUnits) {
    if (rest + 1 == end && *rest == letter) return amount * seconds;
  }
  return rest == end ? std::optional(amount) : std::nullopt;
}

}  // namespace

std::optional<std::string> span_spelled(std::string_view text) {
  return span_amount(text) ? std::optional(std::string(text)) : std::nullopt;
}

std::optional<std::string> instant_spelled(std::string_view text) {
  return time_from_text(text, {.is_date = true}) || time_from_text(text, {})
             ? std::optional(std::string(text))
             : std::nullopt;
}

bool is_plain_span(std::string_view text) { return text.back() <= '9'; }

Time span_in(TimeUnit unit, std::string_view text, std::string_view key, const Place& place) {
  if (is_plain_span(text) == unit.is_date) {
    throw ConfigError(
        place,
        fmt::format("{} is {}, but the times are {}", key, text, unit.is_date ? "dates" : "plain numbers"),
        unit.is_date ? "give it one of the units s, m, h, d and w"
                     : "give it as a plain number, in the unit of the times");
  }
  constexpr double kLongest = 0x1p61;
  const double steps = span_amount(text).value() * static_cast<double>(steps_in_one(unit));
  return std::llround(std::clamp(steps, 1.0, kLongest));
}

Time instant_in(TimeUnit unit, std::string_view text, std::string_view key, const Place& place) {
  if (const std::optional<Time> time = time_from_text(text, unit)) return *time;
  throw ConfigError(
      place,
      fmt::format("{} is {}, but the times are {}", key, text, unit.is_date ? "dates" : "plain numbers"),
      unit.is_date ? "give a date such as 2024-03-05 or 2024-03-05 14:30"
                   : "give a number, in the unit of the times");
}

std::string rounded_span_text(double span, TimeUnit unit) {
  const auto rounded = [](double amount) { return std::stod(fmt::format("{:.2g}", amount)); };
  const double amount = span / static_cast<double>(steps_in_one(unit));
  if (!unit.is_date) return fmt::format("{}", rounded(amount));
  for (const auto& [letter, seconds] : kSpanUnits) {
    if (letter != 'w' && amount >= seconds) return fmt::format("{}{}", rounded(amount / seconds), letter);
  }
  return fmt::format("{}s", rounded(amount));
}

}  // namespace gnntrain
