// What a model must know of its data.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace gnntrain {

// The input of one type's nodes: dense features, a learned vector and sparse features, in that order.
struct InputShape {
  std::string name;
  std::size_t nodes = 0;
  std::size_t dense_width = 0;
  std::size_t sparse_width = 0;
  std::size_t embedding = 0;
};

struct RowShape {
  std::size_t dense_width = 0;
  std::size_t fields = 0;               // Columns of categories or sets.
  std::size_t categories = 0;           // The values and buckets of them all.
  std::vector<std::size_t> node_types;  // For each column of nodes.
};

struct ModelShape {
  std::vector<InputShape> inputs;  // For each node type.
  std::vector<Relation> relations;
  std::size_t target = 0;  // The type that the outputs are for.
  std::size_t outputs = 0;
  // Set for link prediction: the type of the links' sources, where `target` is that of their targets.
  std::optional<std::size_t> link_source;
  // Set for streamed rows. If they name nodes, those have the types of `link_source` and `target`.
  std::optional<RowShape> rows;

  bool is_plain() const { return inputs.size() == 1 && relations.size() == 1; }
  // The widest of the types' dense features.
  std::size_t dense_width() const {
    std::size_t width = 0;
    for (const InputShape& input : inputs) width = input.dense_width > width ? input.dense_width : width;
    return width;
  }
};

}  // namespace gnntrain
