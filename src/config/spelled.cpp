#include "config/spelled.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "config/whole_number.h"

namespace gnntrain {
namespace {

struct ByteUnit {
  std::string_view name;
  unsigned shift;
};

constexpr ByteUnit kByteUnits[] = {{"TB", 40}, {"GB", 30}, {"MB", 20}, {"KB", 10}, {"", 0}};

constexpr std::array<std::pair<char, std::uint64_t>, 4> kUnits = {
    {{'d', 86'400}, {'h', 3'600}, {'m', 60}, {'s', 1}}};

}  // namespace

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  for (const auto& [name, shift] : kByteUnits) {
    if (!text.ends_with(name)) continue;
    if (const auto count = whole_number(text.substr(0, text.size() - name.size()), 0, UINT64_MAX >> shift)) {
      return *count << shift;
    }
  }
  return std::nullopt;
}

std::string print_bytes(std::uint64_t bytes) {
  for (const auto& [name, shift] : kByteUnits) {
    if (bytes > 0 && bytes >> shift << shift == bytes) return fmt::format("{}{}", bytes >> shift, name);
  }
  return "0";
}

std::optional<Interval> parse_interval(std::string_view text) {
  if (const auto steps = whole_number(text, 1)) return Interval{*steps, true};
  for (const auto& [unit, seconds] : kUnits) {
    if (!text.ends_with(unit)) continue;
    if (const auto count = whole_number(text.substr(0, text.size() - 1), 0, UINT32_MAX))
      return Interval{*count * seconds};
  }
  return std::nullopt;
}

std::string print_interval(const Interval& interval) {
  for (const auto& [unit, seconds] : kUnits) {
    if (!interval.is_steps && interval.amount % seconds == 0)
      return std::to_string(interval.amount / seconds) + unit;
  }
  return std::to_string(interval.amount);
}

}  // namespace gnntrain
