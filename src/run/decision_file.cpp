#include "run/decision_file.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "io/file.h"
#include "run/run_folder.h"

namespace gnntrain {

void save_decision(const Decision& decision, const std::filesystem::path& folder) {
  if (decision.is_plain()) return;
  nlohmann::ordered_json json = {{"format", 1},
                                 {"rule", decision.rule},
                                 {"threshold", nullptr},
                                 {"positive", decision.positive},
                                 {"scales", decision.scales},
                                 {"shifts", decision.shifts}};
  if (decision.threshold) json["threshold"] = *decision.threshold;
  write_file(decision_path(folder), json.dump(2) + '\n');
}

Decision read_decision(const std::filesystem::path& folder, std::size_t outputs) {
  const std::filesystem::path path = decision_path(folder);
  if (!std::filesystem::exists(path)) return {};
  std::string fault = "it does not fit the model, or is of a later format";
  try {
    const auto json = nlohmann::json::parse(MappedFile(path).text());
    Decision decision = {json.at("rule"), std::nullopt, json.at("positive")};
    if (!json.at("threshold").is_null()) decision.threshold = json["threshold"].get<double>();
    json.at("scales").get_to(decision.scales);
    json.at("shifts").get_to(decision.shifts);
    if (json.at("format") == 1 && decision.positive < 2 && (!decision.threshold || outputs == 2) &&
        decision.shifts.size() == decision.scales.size() &&
        (!decision.is_calibrated() || decision.scales.size() == outputs))
      return decision;
  } catch (const nlohmann::json::exception& error) {
    fault = error.what();
  }
  throw DataError({path.string()}, fmt::format("this file is damaged: {}", fault),
                  "restore it from a copy of the run folder, or train again");
}

}  // namespace gnntrain
