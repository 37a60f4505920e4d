#include "table/condition.h"

#include <cmath>
#include <utility>

#include "io/cell_text.h"
#include "table/date_text.h"

namespace gnntrain {

Condition parse_condition(std::string_view text) {
  for (const auto& [sign, comparison] : {std::pair<std::string_view, Comparison>{"<=", Comparison::at_most},
                                         {">=", Comparison::at_least},
                                         {"!=", Comparison::unequal},
                                         {"==", Comparison::equal},
                                         {"=", Comparison::equal},
                                         {"<", Comparison::below},
                                         {">", Comparison::above}}) {
    if (text.starts_with(sign)) return {comparison, std::string(trim(text.substr(sign.size())))};
  }
  return {Comparison::equal, std::string(text)};
}

std::optional<Limited> parse_limit(std::string_view text) {
  if (const auto number = parse_number(text, DecimalMark::point); number && !std::isnan(*number))
    return Limited{*number};
  const std::optional<double> days = parse_date(text, DateOrder::day_first);
  if (!days || days != parse_date(text, DateOrder::month_first)) return std::nullopt;
  return Limited{*days, true};
}

bool holds(double value, Comparison comparison, double limit) {
  if (value == limit) return comparison == Comparison::at_most || comparison == Comparison::at_least;
  return comparison == Comparison::below || comparison == Comparison::at_most ? value < limit : value > limit;
}

}  // namespace gnntrain
