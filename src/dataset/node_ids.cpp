#include "dataset/node_ids.h"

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

}  // namespace gnntrain
