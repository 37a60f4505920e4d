#include "report/saved_result.h"

#include <fmt/format.h>

#include "io/file.h"
#include "report/json_parts.h"

namespace gnntrain {

std::map<std::string, double> read_result_numbers(const std::filesystem::path& path) {
  return result_numbers(MappedFile(path).text(), path);
}

std::map<std::string, double> result_numbers(std::string_view json, const std::filesystem::path& path) {
  const Json result = Json::parse(json, nullptr, false);
  if (!result.is_object()) {
    throw DataError({path.string()}, "this is not the JSON that a run writes",
                    "restore it, or train again with --overwrite");
  }
  std::map<std::string, double> numbers;
  for (const auto& field : result.items()) {
    if (field.value().is_number()) numbers[field.key()] = field.value();
    if (!field.value().is_object()) continue;
    for (const auto& part : field.value().items()) {
      if (part.value().is_number()) numbers[field.key() + '.' + part.key()] = part.value();
    }
  }
  return numbers;
}

void check_requirements(const OutputConfig& output, const std::map<std::string, double>& numbers,
                        const std::string& note) {
  std::vector<std::string> missed;
  for (const auto& [score, bound] : output.require) {
    const auto found = numbers.find(score);
    if (found == numbers.end()) {
      missed.push_back(fmt::format("{} was not measured", score));
    } else if (!parse_bound(bound).value().admits(found->second)) {
      missed.push_back(fmt::format("{} is {:.6g}, not {}", score, found->second, bound));
    }
  }
  if (missed.empty()) return;
  throw Error(ExitCode::unmet, output.origin.of("require"),
              fmt::format("output.require is not met: {}", fmt::join(missed, "; ")),
              note + "check the data, or change the model or the bound");
}

}  // namespace gnntrain
