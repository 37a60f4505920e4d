#include "run/rank_agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/config.h"
#include "dataset/fingerprint.h"
#include "dist/rank_names.h"
#include "dist/ranks.h"

namespace gnntrain {
namespace {

// The first rank whose value is not that of rank 0, or 0 if there is none.
template <class T>
std::size_t first_other(const std::vector<T>& all) {
  const auto other = std::ranges::find_if(all, [&](const T& each) { return each != all[0]; });
  return other == all.end() ? 0 : static_cast<std::size_t>(other - all.begin());
}

// Hosts may differ in their hardware and in where their files are. The files are compared once they are read.
std::map<std::string, std::string> values_to_share(const Experiment& experiment) {
  std::map<std::string, std::string> values = config::to_values(experiment);
  std::erase_if(values, [](const auto& entry) {
    return entry.first.starts_with("runtime.") || entry.first.starts_with("data.cache");
  });
  for (auto& [key, value] : values) {
    if (key.starts_with("data.") && value.find('/') != std::string::npos) value = "a path";
  }
  const bool is_sharded = experiment.runtime.features == FeaturePlace::sharded;
  values["runtime.features"] = is_sharded ? "sharded" : "not sharded";
  const std::optional<GraphPlace> graph = experiment.runtime.graph;
  values["runtime.graph"] = !graph ? "auto" : graph == GraphPlace::sharded ? "sharded" : "replicated";
  if (is_sharded)
    values["runtime.pushdown"] =
        experiment.runtime.pushdown ? fmt::format("{}", *experiment.runtime.pushdown) : "auto";
  values.erase("output.dir");
  return values;
}

}  // namespace

void check_ranks_agree(const Ranks& ranks, const Experiment& experiment,
                       std::map<std::string, std::string> options) {
  if (ranks.count() == 1) return;
  options.merge(values_to_share(experiment));
  std::string text = "gnntrain is " GNNTRAIN_VERSION "\n";
  for (const auto& [key, value] : options) text += fmt::format("{} is {}\n", key, value);
  const std::vector<std::string> all = gather_texts(ranks, text);
  const std::size_t rank = first_other(all);
  if (rank == 0) return;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(all[0], all[rank]).in1 - all[0].begin());
  const std::size_t line = std::string_view(all[0]).substr(0, same).rfind('\n') + 1;
  const auto line_of = [&](std::string_view lines) {
    return lines.substr(line, lines.find('\n', line) - line);
  };
  throw ConfigError(fmt::format("{} have different configs: on rank 0 {}, and on rank {} {}",
                                name_ranks(ranks, 0, rank), line_of(all[0]), rank, line_of(all[rank])),
                    "give every rank the same program, file, overrides and environment");
}

void check_ranks_agree(const Ranks& ranks, const Fingerprint& data) {
  std::size_t rank = 0;
  std::vector<std::string> parts;
  for (const auto& [part, hash] : data) {
    const std::vector<std::uint64_t> all = ranks.gather(hash);
    if (rank == 0) rank = first_other(all);
    if (all[rank] != all[0]) parts.push_back(part);
  }
  if (rank == 0) return;
  throw DataError(
      fmt::format("{} have different data, in their {}", name_ranks(ranks, 0, rank), fmt::join(parts, ", ")),
      "give every host the same files and data settings");
}

void check_ranks_agree(const Ranks& ranks, const TrainedModel* model) {
  if (ranks.count() == 1) return;
  std::uint64_t hash = 0;
  if (model != nullptr) {
    hash = hash_bytes(encoding_json(model->encoding));
    for (const auto& [name, tensor] : model->weights)
      std::visit([&](const auto& values) { hash = hash_bytes(bytes_of(std::span(values)), hash); },
                 tensor.values);
  }
  const std::size_t rank = first_other(ranks.gather(hash));
  if (rank == 0) return;
  throw DataError({model != nullptr ? model->file : ""},
                  fmt::format("{} have not read the same model", name_ranks(ranks, 0, rank)),
                  "name the same run for every rank, on a file system that all hosts share");
}

void check_ranks_agree(const Ranks& ranks, const std::filesystem::path& folder, std::uint64_t state) {
  const std::size_t rank = first_other(ranks.gather(state));
  if (rank == 0) return;
  throw DataError({folder.string()},
                  fmt::format("{} do not see the same run in this folder", name_ranks(ranks, 0, rank)),
                  "put output.dir on a file system that all hosts share");
}

}  // namespace gnntrain
