// Lengths of time and instants as a config spells them, and in the unit of some data's times.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "graph/graph.h"

namespace gnntrain {

// What a config's key must be.
inline constexpr const char* kSpanSpelling = "a duration such as 90s, 30m, 12h, 30d or 2w, or a plain number";
inline constexpr const char* kInstantSpelling = "a date such as 2024-03-05 or 2024-03-05 14:30, or a number";

// Each returns the text if it is one, for `Section::custom`.
std::optional<std::string> span_spelled(std::string_view text);
std::optional<std::string> instant_spelled(std::string_view text);

// Whether a span has no unit.
bool is_plain_span(std::string_view text);

// Both throw a ConfigError about `key` if the text does not go with such times. A span is at least one step.
Time span_in(TimeUnit unit, std::string_view text, std::string_view key, const Place& place);
Time instant_in(TimeUnit unit, std::string_view text, std::string_view key, const Place& place);

// To two digits, in the largest unit that leaves at least 1.
std::string rounded_span_text(double span, TimeUnit unit);

// `time` less `span`, or the earliest time that there is.
constexpr Time earlier_by(Time time, Time span) {
  return time < kAlways + 1 + span ? kAlways + 1 : time - span;
}
constexpr Time later_by(Time time, Time span) { return time > kNever - span ? kNever : time + span; }

}  // namespace gnntrain
