// The section `data.forecast`.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "config/origin.h"

namespace gnntrain {

namespace config {
class Section;
}

struct ForecastConfig {
  enum class Aggregate { none, any, count, sum, mean, min, max, distinct };

  std::optional<std::string> subject;  // The key `for`.
  std::optional<std::string> from;
  Aggregate aggregate = Aggregate::none;
  std::optional<std::string> column;
  std::vector<std::pair<std::string, std::vector<std::string>>> where;
  std::optional<std::string> window;
  std::optional<std::string> every;
  std::optional<std::string> active;
  std::optional<std::string> test_at;
  config::Origin origin;

  void describe(config::Section& section);

  bool gives_classes() const { return aggregate == Aggregate::none || aggregate == Aggregate::any; }
  bool ranks() const { return aggregate == Aggregate::distinct; }
  bool reads_numbers() const { return aggregate >= Aggregate::sum && !ranks(); }
};

// Throws ConfigError for keys that are missing or do not go together.
void validate(const ForecastConfig& forecast);

}  // namespace gnntrain
