#include "dist/rank_names.h"

#include <fmt/core.h>

#include "dist/launcher.h"

namespace gnntrain {

std::vector<std::string> gather_texts(const Ranks& ranks, std::string_view own) {
  std::vector<std::size_t> sizes;
  const std::vector<char> all = ranks.concatenate<char>(own, &sizes);
  std::vector<std::string> texts;
  for (std::size_t rank = 0, start = 0; rank < sizes.size(); start += sizes[rank++])
    texts.emplace_back(all.data() + start, sizes[rank]);
  return texts;
}

std::string name_ranks(const Ranks& ranks, std::size_t first, std::size_t second) {
  const std::vector<std::string> hosts = gather_texts(ranks, host_name());
  return fmt::format("rank {} on {} and rank {} on {}", first, hosts[first], second, hosts[second]);
}

}  // namespace gnntrain
