// Settings that are drawn at random, and the pace that each must keep.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/random.h"
#include "sweep/sweep.h"

namespace gnntrain {
namespace {

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number)
             ? std::optional(number)
             : std::nullopt;
}

std::string draw_value(const Axis& axis, std::uint32_t word) {
  const std::optional<ValueRange> range = range_of(axis);
  if (!range) return axis.values[below(word, low_word(axis.values.size()))];
  const auto [low, top, is_whole] = *range;
  const double high = top + (is_whole ? 1 : 0);
  const double share = unit_interval(word);
  const double value =
      low > 0 && top >= 10 * low ? low * std::pow(high / low, share) : low + share * (high - low);
  return is_whole ? fmt::format("{:.0f}", std::floor(value))
                  : fmt::format("{}", std::clamp(std::stod(fmt::format("{:.3g}", value)), low, top));
}

}  // namespace

std::optional<ValueRange> range_of(const Axis& axis) {
  const std::string_view text = axis.values[0];
  const std::size_t dots = text.find("..");
  if (axis.values.size() > 1 || dots == text.npos) return std::nullopt;
  const std::optional<double> low = number_in(text.substr(0, dots));
  const std::optional<double> high = number_in(text.substr(dots + 2));
  if (!low || !high) return std::nullopt;
  if (*low >= *high)
    throw ConfigError(fmt::format("--grid {}={}: the range is empty", axis.key, text),
                      "put the lower end first");
  return ValueRange{*low, *high, std::ranges::count(text, '.') == 2 && text.find_first_of("eE") == text.npos};
}

std::vector<Setting> random_settings(const std::vector<Axis>& axes, std::size_t count, std::uint64_t seed) {
  constexpr std::size_t kTriesForEach = 50;
  const RandomKey stream = random_stream(seed, Purpose::search);
  std::vector<Setting> settings;
  std::set<std::vector<std::string>> seen;
  for (std::uint32_t draw = 0; settings.size() < count && draw < kTriesForEach * count; ++draw) {
    std::vector<std::string> values;
    for (const Axis& axis : axes)
      values.push_back(draw_value(axis, random_words(stream, draw, low_word(values.size()))[0]));
    if (seen.insert(values).second) settings.push_back(setting_of(axes, values));
  }
  return settings;
}

std::vector<double> pace_of(const std::vector<std::vector<double>>& curves) {
  constexpr std::size_t kFewestCurves = 3;
  constexpr std::size_t kMostEpochs = 1000;
  std::vector<double> pace;
  std::vector<double> figures;
  while (pace.size() < kMostEpochs &&
         std::ranges::any_of(curves, [&](const auto& curve) { return curve.size() > pace.size(); })) {
    figures.clear();
    for (const std::vector<double>& curve : curves) {
      if (!curve.empty()) figures.push_back(curve[std::min(pace.size(), curve.size() - 1)]);
    }
    if (figures.size() < kFewestCurves) break;
    std::ranges::sort(figures);
    pace.push_back((figures[figures.size() / 2] + figures[(figures.size() - 1) / 2]) / 2);
  }
  return pace;
}

}  // namespace gnntrain
