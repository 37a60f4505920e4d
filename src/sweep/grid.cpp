#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "dataset/fingerprint.h"
#include "sweep/sweep.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostSettings = 100'000;

std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values(1);
  int depth = 0;
  char quote = 0;
  for (const char each : text) {
    if (quote != 0) {
      if (each == quote) quote = 0;
    } else if (each == '"' || each == '\'') {
      quote = each;
    } else {
      depth += (each == '[' || each == '{') - (each == ']' || each == '}');
    }
    if (each == ',' && depth == 0 && quote == 0) {
      values.emplace_back();
    } else {
      values.back() += each;
    }
  }
  return values;
}

// Readable where it can be. Where a character had to go, a hash keeps the name apart from others.
std::string folder_for(const std::vector<std::string>& overrides) {
  constexpr std::size_t kLongest = 120;
  const std::string whole = fmt::format("{}", fmt::join(overrides, "+"));
  std::string name = whole.substr(0, kLongest);
  std::ranges::replace_if(
      name,
      [](unsigned char each) {
        return std::isalnum(each) == 0 &&
               std::string_view("._-=+").find(static_cast<char>(each)) == std::string_view::npos;
      },
      '_');
  if (name != whole) name += fmt::format("-{:08x}", hash_bytes(whole) >> 32);
  return name.empty() ? "base" : name;
}

}  // namespace

std::vector<Axis> parse_axes(const std::vector<std::string>& words) {
  std::vector<Axis> axes;
  std::size_t settings = 1;
  for (const std::string& word : words) {
    const auto refuse = [&](const char* cause, const char* fix) {
      throw ConfigError(fmt::format("--grid {}: {}", word, cause), fix);
    };
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      refuse("this is not KEY=A,B", "write it as in --grid train.lr=0.01,0.003");
    const Axis axis = {word.substr(0, equals), split_values(std::string_view(word).substr(equals + 1))};
    const std::set<std::string> distinct(axis.values.begin(), axis.values.end());
    if (distinct.contains("") || distinct.size() < axis.values.size())
      refuse("a value is empty or repeated", "give each value once");
    if (std::ranges::count(axes, axis.key, &Axis::key) > 0)
      refuse("the key is in the grid twice", "give all its values at once");
    if (axis.key == "seed" || axis.key == "output.dir")
      refuse("the sweep sets this key itself", "use --seeds and --out");
    if ((settings *= axis.values.size()) > kMostSettings)
      refuse("the grid has over 100,000 settings", "try fewer values");
    axes.push_back(axis);
  }
  return axes;
}

std::vector<Setting> all_settings(const std::vector<Axis>& axes) {
  std::vector<Setting> settings(1);
  for (const Axis& axis : axes) {
    std::vector<Setting> longer;
    for (const Setting& setting : settings) {
      for (const std::string& value : axis.values) {
        Setting& each = longer.emplace_back(setting);
        each.values.push_back(value);
        each.overrides.push_back(axis.key + '=' + value);
      }
    }
    settings = std::move(longer);
  }
  for (Setting& setting : settings) setting.folder = folder_for(setting.overrides);
  return settings;
}

}  // namespace gnntrain
