// What the JSON files have in common. For their sources alone, since it brings in a heavy header.
#pragma once

#include <nlohmann/json.hpp>

#include "train/outcome.h"

namespace gnntrain {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonFormat = 1;

inline Json json_of(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

// Bytes of the user's that are no UTF-8 become U+FFFD.
inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline void add_range(const std::optional<ScoreRange>& range, Json& json) {
  json["low"] = range ? Json(range->low) : Json();
  json["high"] = range ? Json(range->high) : Json();
}

inline Json json_of(const BatchShape& batch) {
  Json nodes = Json::array();
  for (const std::optional<double>& count : batch.nodes) nodes.push_back(json_of(count));
  return {{"nodes", nodes}, {"edges", batch.edges}};
}

inline Json trainer_shares(const Usage& usage) {
  return {{"computing", usage.compute.busy / usage.wall},
          {"waiting_for_batch", usage.compute.starved / usage.wall},
          {"waiting_for_ranks", usage.sync / usage.wall},
          {"other", usage.other / usage.wall}};
}

}  // namespace gnntrain
