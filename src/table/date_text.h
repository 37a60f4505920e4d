#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gnntrain {

// How to read 01/02/2024.
enum class DateOrder { day_first, month_first };

constexpr DateOrder other_than(DateOrder order) {
  return order == DateOrder::day_first ? DateOrder::month_first : DateOrder::day_first;
}

// Days since 1970-01-01 00:00 UTC, for a date such as 2024-03-05, 5/3/24, 05.03.2024, 5-Mar-24 or
// March 5, 2024, which a time and a zone may follow. Without a zone it is taken as UTC.
std::optional<double> parse_date(std::string_view text, DateOrder order);

struct Instant {
  std::int64_t days = 0;     // Since 1970.
  std::int64_t seconds = 0;  // From that day's midnight UTC, and so perhaps outside the day.
  double fraction = 0;
};

// The same, without rounding.
std::optional<Instant> parse_instant(std::string_view text, DateOrder order);

}  // namespace gnntrain
