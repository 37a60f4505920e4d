#include "sample/hidden_edges.h"

#include <algorithm>

#include "base/random.h"

namespace gnntrain {

void HiddenEdges::add(const Adjacency& adjacency, const RowOrder* order, NodeId source, NodeId target) {
  const auto [first, last] = adjacency.find(source, target);
  for (EdgeOffset edge = first; edge < last; ++edge) {
    const std::uint32_t position = low_word(edge - *adjacency.bounds(target));
    edges_.push_back(std::uint64_t{target} << 32 |
                     (order == nullptr ? position : order->rank_of(adjacency, target, position)));
  }
}

void HiddenEdges::index() {
  std::ranges::sort(edges_);
  edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
  rows_.clear();
  offsets_.clear();
  ranks_.clear();
  for (const std::uint64_t edge : edges_) {
    const NodeId target = high_word(edge);
    if (ranks_.empty() || target != rows_.nodes().back()) {
      rows_.append({&target, 1});
      offsets_.push_back(ranks_.size());
    }
    ranks_.push_back(low_word(edge));
  }
  offsets_.push_back(ranks_.size());
}

}  // namespace gnntrain
