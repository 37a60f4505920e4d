#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/array.h"
#include "graph/graph.h"

namespace gnntrain {

// The user's ids of one type's nodes, end to end. Empty where a node's id is its number.
struct NodeIds {
  SharedArray<char> bytes;
  SharedArray<std::uint64_t> ends;

  // `texts` is a StringIndex, or a list of strings.
  template <class Texts>
  static NodeIds of(const Texts& texts) {
    Array<std::uint64_t> all_ends(texts.size());
    std::size_t total = 0;
    for (std::size_t node = 0; node < texts.size(); ++node) all_ends[node] = total += texts[node].size();
    Array<char> all_bytes(total);
    for (std::size_t node = 0; node < texts.size(); ++node)
      std::ranges::copy_backward(texts[node], all_bytes.data() + all_ends[node]);
    return {std::move(all_bytes), std::move(all_ends)};
  }

  std::string operator[](NodeId node) const {
    if (ends.empty()) return std::to_string(node);
    return {bytes.data() + (node == 0 ? 0 : ends[node - 1]), bytes.data() + ends[node]};
  }
};

}  // namespace gnntrain
