#pragma once

#include <cstddef>

#include "dataset/dataset.h"

namespace gnntrain {

struct DatasetShape {
  std::size_t nodes = 40;
  std::size_t edges = 160;
  std::size_t dense_width = 5;
  std::size_t sparse_width = 0;
  std::size_t classes = 3;
};

// Random edges, repeats and self loops among them. Node 0 is a hub, and the last node has no edges. A node's
// class shows in its features. The first half is for training, then a quarter each for validation and
// testing.
Dataset random_dataset(const DatasetShape& shape);

// The same, with the dense features in float16.
Dataset with_halves(Dataset dataset);

// The same with two more types of node, one with dense features and one with learned vectors. Edges lead from
// each to the first type, and back.
Dataset with_more_types(Dataset dataset);

// The same with so many features on the edges of each relation.
Dataset with_edge_features(Dataset dataset, std::size_t dense_width, std::size_t sparse_width);

}  // namespace gnntrain
