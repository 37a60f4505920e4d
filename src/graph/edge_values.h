// The weights, times and ids that lists of edges give a graph.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "graph/builder.h"

namespace gnntrain {

// Which of them a graph has. It then has them for all its relations.
struct EdgeValues {
  bool weights = false;
  bool times = false;
  bool ids = false;

  bool any() const { return weights || times || ids; }
  std::size_t bytes_each() const {
    return (weights ? sizeof(float) : 0) + (times ? sizeof(Time) : 0) + (ids ? sizeof(EdgeId) : 0);
  }
};

inline EdgeValues values_in(std::span<const EdgeList> lists) {
  return {std::ranges::any_of(lists, [](const EdgeList& list) { return !list.weights.empty(); }),
          std::ranges::any_of(lists, [](const EdgeList& list) { return !list.times.empty(); }),
          std::ranges::any_of(lists, &EdgeList::keeps_ids)};
}

inline float listed_weight(const EdgeList& list, std::size_t edge) {
  return list.weights.empty() ? 1 : list.weights[edge];
}

inline Time listed_time(const EdgeList& list, std::size_t edge) {
  return list.times.empty() ? kAlways : list.times[edge];
}

inline EdgeId listed_id(const EdgeList& list, std::size_t edge) {
  return list.rows.empty() ? edge : list.rows[edge];
}

}  // namespace gnntrain
