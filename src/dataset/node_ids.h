#pragma once

#include <cstdint>
#include <string>

#include "base/array.h"
#include "graph/graph.h"

namespace gnntrain {

class StringIndex;

// The user's ids of one type's nodes, end to end. Empty where a node's id is its number.
struct NodeIds {
  SharedArray<char> bytes;
  SharedArray<std::uint64_t> ends;

  static NodeIds of(const StringIndex& index);

  std::string operator[](NodeId node) const {
    if (ends.empty()) return std::to_string(node);
    return {bytes.data() + (node == 0 ? 0 : ends[node - 1]), bytes.data() + ends[node]};
  }
};

// For a number of nodes that `file` only announces. Throws DataError if it is out of all proportion to the
// edges and other `entries` that are really there.
void check_announced_nodes(const std::string& file, std::size_t nodes, std::size_t entries);

}  // namespace gnntrain
