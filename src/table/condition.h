// One condition of `where`, as a config spells it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gnntrain {

enum class Comparison { equal, unequal, below, at_most, above, at_least };

constexpr bool is_bound(Comparison comparison) { return comparison >= Comparison::below; }

struct Condition {
  Comparison comparison = Comparison::equal;
  std::string value;
};

// "> 0", "!= returned" or "= <none>". Text without such a sign is a value to be equal to.
Condition parse_condition(std::string_view text);

struct Limited {
  double value = 0;
  bool is_date = false;  // It is then days since 1970.
};

// The value of a bound: a number, or a date that can be read in one way only.
std::optional<Limited> parse_limit(std::string_view text);

// For a bound. A missing value meets none.
bool holds(double value, Comparison comparison, double limit);

}  // namespace gnntrain
