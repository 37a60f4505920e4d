#include "table/lookalikes.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "io/cell_text.h"
#include "table/string_index.h"

namespace gnntrain {
namespace {

std::string plainest_form(std::string_view value) {
  // Only where a double holds every digit, so that long ids do not look alike.
  constexpr std::size_t kLongestNumber = 15;
  const auto number = parse_number(value, DecimalMark::point);
  if (number && !std::isnan(*number) && value.size() <= kLongestNumber) return fmt::format("{}", *number);
  if (value.ends_with('.')) value.remove_suffix(1);
  return fold_name(value);
}

}  // namespace

void warn_of_lookalikes(std::span<const std::string> values, std::string_view file, std::string_view column) {
  StringIndex forms;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t first = forms.add(plainest_form(values[i]));
    if (first == i) continue;
    spdlog::warn("{}: {} and {} in {} are taken as different values", file, quote(values[first]),
                 quote(values[i]), column);
    return;
  }
}

}  // namespace gnntrain
