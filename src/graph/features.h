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

}  // namespace gnntrain
