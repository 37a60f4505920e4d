#include "sample/id_map.h"

#include <algorithm>
#include <bit>

#include "base/random.h"

namespace gnntrain {

IdMap::Kind IdMap::kind_for(std::size_t node_count) {
  constexpr std::size_t kMostDenseNodes = std::size_t{1} << 22;  // 16 MB.
  return node_count <= kMostDenseNodes ? Kind::dense : Kind::hashed;
}

IdMap::IdMap(std::size_t node_count, Kind kind)
    : kind_(kind), places_(kind == Kind::dense ? node_count : 0) {}

void IdMap::clear() {
  if (kind_ == Kind::hashed || nodes_.size() > places_.size() / 32) {
    std::fill(places_.begin(), places_.end(), 0);
  } else {
    for (const NodeId node : nodes_) places_[node] = 0;
  }
  nodes_.resize(0);
}

// Keeps a hash table at most half full with `count` more nodes.
void IdMap::make_room(std::size_t count) {
  const std::size_t needed = 2 * (nodes_.size() + count + 1);
  if (kind_ == Kind::dense || needed <= places_.size()) return;
  places_ = Array<std::uint32_t>(std::bit_ceil(needed));
  keys_ = Array<NodeId>(places_.size());
  shift_ = 64 - std::countr_zero(places_.size());
  for (std::size_t place = 0; place < nodes_.size(); ++place) remember(place);
}

void IdMap::remember(std::size_t place) {
  const std::size_t slot = slot_of(nodes_[place]);
  if (places_[slot] == 0) places_[slot] = static_cast<std::uint32_t>(place + 1);
  if (kind_ == Kind::hashed) keys_[slot] = nodes_[place];
}

void IdMap::append(std::span<const NodeId> nodes) {
  make_room(nodes.size());
  for (const NodeId node : nodes) {
    nodes_.push_back(node);
    remember(nodes_.size() - 1);
  }
}

// Whether a node is new cannot be predicted, so nothing branches on it: every node is written after
// the end of the list, and the end moves only if it was new.
template <IdMap::Kind Which>
void IdMap::relabel_as(std::span<NodeId> nodes) {
  constexpr std::size_t kAhead = 24;
  auto count = static_cast<std::uint32_t>(nodes_.size());
  nodes_.resize(count + nodes.size());
  NodeId* const list = nodes_.data();
  std::uint32_t* const places = places_.data();
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    const NodeId node = nodes[at];
    const NodeId ahead = nodes[std::min(at + kAhead, nodes.size() - 1)];
    std::size_t slot = node;
    if constexpr (Which == Kind::dense) {
      __builtin_prefetch(places + ahead, 1);
    } else {
      __builtin_prefetch(places + home_of(ahead), 1);
      __builtin_prefetch(keys_.data() + home_of(ahead), 1);
      slot = slot_of(node);
      keys_[slot] = node;
    }
    const std::uint32_t known = places[slot];
    const auto is_new = static_cast<std::uint32_t>(known == 0);
    list[count] = node;
    count += is_new;
    const std::uint32_t place = known | (count & (0U - is_new));
    places[slot] = place;
    nodes[at] = place - 1;
  }
  nodes_.resize(count);
}

void IdMap::relabel(std::span<NodeId> nodes) {
  constexpr std::size_t kPiece = std::size_t{1} << 14;  // So that room is made for few that are not new.
  for (std::size_t first = 0; first < nodes.size(); first += kPiece) {
    const std::span<NodeId> piece = nodes.subspan(first, std::min(kPiece, nodes.size() - first));
    make_room(piece.size());
    if (kind_ == Kind::dense) {
      relabel_as<Kind::dense>(piece);
    } else {
      relabel_as<Kind::hashed>(piece);
    }
  }
}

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
