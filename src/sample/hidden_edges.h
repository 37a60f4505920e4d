#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sample/id_map.h"
#include "sample/row_order.h"

namespace gnntrain {

// The edges of one relation that a batch may not see. Its memory is in proportion to their number.
class HiddenEdges {
 public:
  void clear() { edges_.clear(); }
  // Every copy of the edge, if there is any.
  void add(const Adjacency& adjacency, const RowOrder* order, NodeId source, NodeId target);
  // After the last `add`.
  void index();

  bool empty() const { return edges_.empty(); }
  // Each once, ascending.
  std::span<const NodeId> targets() const { return rows_.nodes(); }
  // Their ranks in the node's row, ascending; without an order, their positions.
  std::span<const std::uint32_t> at(NodeId node) const {
    const std::uint32_t row = rows_.find(node);
    if (row == IdMap::kAbsent) return {};
    return {ranks_.data() + offsets_[row], ranks_.data() + offsets_[row + 1]};
  }

 private:
  std::vector<std::uint64_t> edges_;  // A target in the high word, and a rank.
  IdMap rows_{0, IdMap::Kind::hashed};
  std::vector<std::size_t> offsets_;
  std::vector<std::uint32_t> ranks_;
};

}  // namespace gnntrain
