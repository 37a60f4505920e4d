#include "dataset/node_ids.h"

#include <fmt/format.h>

#include "base/error.h"
#include "dataset/string_index.h"

namespace gnntrain {

NodeIds NodeIds::of(const StringIndex& index) {
  Array<std::uint64_t> ends(index.size());
  std::size_t total = 0;
  for (std::size_t node = 0; node < index.size(); ++node) ends[node] = total += index[node].size();
  Array<char> bytes(total);
  for (std::size_t node = 0; node < index.size(); ++node) {
    std::ranges::copy_backward(index[node], bytes.data() + ends[node]);
  }
  return {std::move(bytes), std::move(ends)};
}

void check_announced_nodes(const std::string& file, std::size_t nodes, std::size_t entries) {
  constexpr std::size_t kMostAlone = 1'000'000;
  if (nodes <= kMostAlone + 16 * entries) return;
  throw DataError({file},
                  fmt::format("{} nodes are announced, but there are only {} entries", nodes, entries),
                  "correct that number, or name tables in data.nodes and data.edges");
}

}  // namespace gnntrain
