#include "sample/timed_id_map.h"

#include <algorithm>
#include <bit>

#include "base/random.h"

namespace gnntrain {

void TimedIdMap::clear() {
  std::ranges::fill(slots_, 0);
  nodes_.resize(0);
  times_.resize(0);
}

std::uint32_t& TimedIdMap::slot_of(NodeId node, Time time) {
  const std::uint64_t hash =
      (static_cast<std::uint64_t>(time) * 0xBF58476D1CE4E5B9 + node) * 0x9E3779B97F4A7C15;
  for (std::size_t slot = hash >> (64 - std::countr_zero(slots_.size()));;
       slot = (slot + 1) & (slots_.size() - 1)) {
    std::uint32_t& place = slots_[slot];
    if (place == 0 || (nodes_[place - 1] == node && times_[place - 1] == time)) return place;
  }
}

void TimedIdMap::relabel(std::span<NodeId> nodes, Time time) {
  if (const std::size_t needed = 2 * (nodes_.size() + nodes.size() + 1); needed > slots_.size()) {
    slots_ = Array<std::uint32_t>(std::bit_ceil(needed));
    for (std::uint32_t place = 0; place < nodes_.size(); ++place)
      slot_of(nodes_[place], times_[place]) = place + 1;
  }
  for (NodeId& node : nodes) {
    std::uint32_t& place = slot_of(node, time);
    if (place == 0) {
      nodes_.push_back(node);
      times_.push_back(time);
      place = low_word(nodes_.size());
    }
    node = place - 1;
  }
}

}  // namespace gnntrain
