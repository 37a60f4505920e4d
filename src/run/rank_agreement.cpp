#include "run/rank_agreement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "dataset/fingerprint.h"
#include "dist/ranks.h"

namespace gnntrain {

void check_ranks_agree(const Ranks& ranks, const Experiment& experiment) {
  if (ranks.count() == 1) return;
  // Hosts may differ in their hardware and in where their files are. The data are compared once they are
  // read.
  std::map<std::string, std::string> values = config::to_values(experiment);
  std::erase_if(values, [](const auto& entry) {
    return entry.first.starts_with("runtime.") || entry.first.starts_with("data.");
  });
  const bool is_sharded = experiment.runtime.features == FeaturePlace::sharded;
  values["runtime.features"] = is_sharded ? "sharded" : "not sharded";
  const std::optional<GraphPlace> graph = experiment.runtime.graph;
  values["runtime.graph"] = !graph ? "auto" : graph == GraphPlace::sharded ? "sharded" : "replicated";
  if (is_sharded)
    values["runtime.pushdown"] =
        experiment.runtime.pushdown ? fmt::format("{}", *experiment.runtime.pushdown) : "auto";
  values.erase("output.dir");
  std::string text;
  for (const auto& [key, value] : values) text += fmt::format("{} is {}\n", key, value);
  std::vector<std::size_t> sizes;
  const std::vector<char> all = ranks.concatenate<char>(text, &sizes);
  const std::string_view first(all.data(), sizes[0]);
  for (std::size_t rank = 1, start = sizes[0]; rank < sizes.size(); start += sizes[rank++]) {
    const std::string_view other(all.data() + start, sizes[rank]);
    if (other == first) continue;
    const std::size_t line =
        first.substr(0, static_cast<std::size_t>(std::ranges::mismatch(first, other).in1 - first.begin()))
            .rfind('\n') +
        1;
    const auto line_of = [&](std::string_view lines) {
      return lines.substr(line, lines.find('\n', line) - line);
    };
    throw ConfigError(fmt::format("the ranks have different configs: on rank 0 {}, and on rank {} {}",
                                  line_of(first), rank, line_of(other)),
                      "give every rank the same file, overrides and environment");
  }
}

void check_ranks_agree(const Ranks& ranks, const Fingerprint& data) {
  for (const auto& [part, hash] : data) {
    const std::vector<std::uint64_t> all = ranks.gather(hash);
    const auto other = std::ranges::find_if(all, [&](std::uint64_t each) { return each != all[0]; });
    if (other == all.end()) continue;
    throw DataError(fmt::format("ranks 0 and {} have different data, in their {}", other - all.begin(), part),
                    "give every host the same files and data settings");
  }
}

void check_ranks_agree(const Ranks& ranks, const std::filesystem::path& folder, std::uint64_t state) {
  const std::vector<std::uint64_t> all = ranks.gather(state);
  if (std::ranges::count(all, state) == std::ssize(all)) return;
  throw DataError({folder.string()}, "the ranks do not see the same run in this folder",
                  "put output.dir on a file system that all hosts share");
}

}  // namespace gnntrain
