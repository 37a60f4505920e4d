// The input of one type's nodes: dense numbers, a learned vector, then sparse columns. Any part may be empty.
// Every value is finite. Copies share the arrays.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/array.h"
#include "base/half.h"

namespace gnntrain {

// A row per node, without padding. The values are in exactly one of the two arrays.
struct DenseFeatures {
  std::size_t width = 0;
  SharedArray<float> floats;
  SharedArray<Half> halves;
};

// CSR with a row per node. Within a row, columns ascend and none repeats.
struct SparseFeatures {
  std::size_t width = 0;
  SharedArray<std::uint64_t> offsets;
  SharedArray<std::uint32_t> columns;
  SharedArray<float> values;
};

struct NodeFeatures {
  DenseFeatures dense;
  SparseFeatures sparse;
  std::size_t embedding = 0;  // The width of the learned vector, whose values are the model's.

  std::size_t width() const { return dense.width + sparse.width; }
};

// The features that tell of an age.
inline constexpr std::size_t kAgeWidth = 8;

// The input of one relation's edges: their age, if they are given one, and then a row of `values` for each
// EdgeId.
struct EdgeFeatures {
  NodeFeatures values;
  double age_unit = 0;  // In steps of the data's times; 0 without ages.

  std::size_t dense_width() const { return (age_unit > 0 ? kAgeWidth : 0) + values.dense.width; }
  std::size_t width() const { return dense_width() + values.sparse.width; }

  // What an edge adds to a batch, on average: its sparse values lie there twice, each with its place.
  std::size_t row_bytes() const {
    const SparseFeatures& sparse = values.sparse;
    const std::size_t entries =
        sparse.offsets.size() < 2 ? 0 : divide_up(sparse.values.size(), sparse.offsets.size() - 1);
    return (dense_width() + 4 * entries) * sizeof(float);
  }
};

}  // namespace gnntrain
