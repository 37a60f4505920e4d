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
    axes.push_back(axis);
  }
  return axes;
}

Setting setting_of(const std::vector<Axis>& axes, std::vector<std::string> values) {
  Setting setting = {std::move(values)};
  for (std::size_t at = 0; at < axes.size(); ++at)
    setting.overrides.push_back(axes[at].key + '=' + setting.values[at]);
  setting.folder = folder_for(setting.overrides);
  return setting;
}

std::vector<Setting> all_settings(const std::vector<Axis>& axes) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    if (range_of(axis))
      throw ConfigError(fmt::format("--grid {}={} is a range", axis.key, axis.values[0]),
                        "add --random N, or list the values");
    if ((count *= axis.values.size()) > kMostSettings)
      throw ConfigError("the grid has over 100,000 settings", "try fewer values, or add --random N");
  }
  std::vector<Setting> settings;
  for (std::size_t number = 0; number < count; ++number) {
    std::vector<std::string> values(axes.size());
    for (std::size_t at = axes.size(), rest = number; at-- > 0; rest /= axes[at].values.size())
      values[at] = axes[at].values[rest % axes[at].values.size()];
    settings.push_back(setting_of(axes, std::move(values)));
  }
  return settings;
}

}  // namespace gnntrain
