// Takes away what one column says, to see what it was worth.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "graph/features.h"
#include "graph/graph.h"

namespace gnntrain {

struct ColumnChange {
  // Its features, counting the dense ones first. They are all dense or all sparse.
  std::size_t first = 0;
  std::size_t width = 0;
  // With this, every row gets the values of another. Without it those of `rows` become 0, which is the mean
  // of a standardised number, and none of a category's values.
  std::optional<RandomKey> shuffle;
  std::vector<NodeId> rows;  // Ascending.
};

NodeFeatures changed(const NodeFeatures& features, const ColumnChange& change);

// The same for `width` values in each row of `values`, which has `stride`.
template <class T>
void change_columns(std::span<T> values, std::size_t stride, const ColumnChange& change, T blank);

}  // namespace gnntrain
