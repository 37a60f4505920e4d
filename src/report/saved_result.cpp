#include "report/saved_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "io/file.h"
#include "report/json_parts.h"

namespace gnntrain {

namespace {

void add_numbers(const std::string& name, const Json& json, std::map<std::string, double>& numbers) {
  constexpr std::ptrdiff_t kDeepest = 4;
  if (json.is_number()) numbers[name] = json;
  if (json.is_boolean()) numbers[name] = json == true ? 1 : 0;
  if (name.starts_with("intervals.") && json.is_array() && json.size() == 2)
    add_numbers(name, {{"low", json[0]}, {"high", json[1]}}, numbers);
  if (!json.is_object() || std::ranges::count(name, '.') >= kDeepest) return;
  for (const auto& field : json.items())
    add_numbers(name + (name.empty() ? "" : ".") + field.key(), field.value(), numbers);
}

}  // namespace

std::vector<double> read_best_so_far(const std::filesystem::path& metrics, Metric metric) {
  std::vector<double> curve;
  std::istringstream lines{std::string(MappedFile(metrics).text())};
  std::size_t epochs = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::map<std::string, double> numbers = result_numbers(line, metrics);
    const auto found = numbers.find("val." + name_of(metric));
    ++epochs;
    if (found == numbers.end()) continue;
    const double best = curve.empty() ? found->second : curve.back();
    curve.resize(epochs, best);
    curve.back() = more_is_better(metric) ? std::max(best, found->second) : std::min(best, found->second);
  }
  return curve;
}

std::map<std::string, double> read_result_numbers(const std::filesystem::path& path) {
  return result_numbers(MappedFile(path).text(), path);
}

std::optional<SavedLead> read_lead_over_naive(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  const Json result = Json::parse(MappedFile(path).text(), nullptr, false);
  const auto field = [&](const std::string& name) {
    const Json::json_pointer pointer("/comparisons/naive/" + name);
    return result.contains(pointer) ? result[pointer] : Json();
  };
  const std::optional<Metric> metric =
      field("metric").is_string() ? parse_metric(field("metric").get<std::string>()) : std::nullopt;
  if (!metric || !field("gain").is_number()) return std::nullopt;
  Gain gain = {field("gain")};
  if (field("low").is_number() && field("high").is_number()) gain.range = {field("low"), field("high")};
  return SavedLead{*metric, gain};
}

std::map<std::string, double> result_numbers(std::string_view json, const std::filesystem::path& path) {
  const Json result = Json::parse(json, nullptr, false);
  if (!result.is_object()) {
    throw DataError({path.string()}, "this is not the JSON that a run writes",
                    "restore it, or train again with --overwrite");
  }
  std::map<std::string, double> numbers;
  add_numbers("", result, numbers);
  return numbers;
}

void check_requirements(const OutputConfig& output, const std::map<std::string, double>& numbers,
                        const std::string& note) {
  std::vector<std::string> missed;
  for (const auto& [score, text] : output.require) {
    Bound bound = parse_bound(text).value();
    if (const bool has_own = numbers.contains(score);
        !has_own || (!bound.field.empty() && !numbers.contains(bound.field))) {
      missed.push_back(fmt::format("{} was not measured", has_own ? bound.field : score));
      continue;
    }
    if (!bound.field.empty()) bound.limit = numbers.at(bound.field);
    if (!bound.admits(numbers.at(score)))
      missed.push_back(fmt::format("{} is {:.6g}, not {}{}", score, numbers.at(score), text,
                                   bound.field.empty() ? "" : fmt::format(", which is {:.6g}", bound.limit)));
  }
  if (missed.empty()) return;
  throw Error(ExitCode::unmet, output.origin.of("require"),
              fmt::format("output.require is not met: {}", fmt::join(missed, "; ")),
              note + "check the data, or change the model or the bound");
}

}  // namespace gnntrain
