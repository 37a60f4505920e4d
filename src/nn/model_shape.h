// What a model must know of its data.
#pragma once

#include <cstddef>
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
  // What a batch says of the time at which a node is seen. Only the encoder reads the first, and only a head
  // the second.
  std::size_t age_width = 0;
  std::size_t history_width = 0;
};

// The features of one relation's edges: dense ones, and then sparse ones.
struct EdgeShape {
  std::size_t dense_width = 0;
  std::size_t sparse_width = 0;

  std::size_t width() const { return dense_width + sparse_width; }
};

// The examples' own columns, which only a head reads.
struct OwnShape {
  std::size_t dense_width = 0;
  std::size_t fields = 0;          // Columns of categories or sets.
  std::size_t sparse_width = 0;    // The values and buckets of them all.
  std::size_t words_in_a_row = 0;  // On average, where they all make one bag.
  std::size_t history_width = 0;   // Of the pairs of their nodes.
};

struct ModelConfig;
struct OpList;

struct ModelShape {
  std::vector<InputShape> inputs;  // For each node type.
  std::vector<Relation> relations;
  std::size_t target = 0;  // The type that the outputs are for.
  std::size_t outputs = 0;
  // Without a head, the last layer gives the outputs. With one, the layers give a vector to each node that an
  // example names, and the head adds the ops from `list.outputs` to the examples' scores, which it returns.
  std::size_t (*add_head)(OpList& list, const ModelConfig& config, const ModelShape& shape) = nullptr;
  std::vector<std::size_t> vector_types;  // Of those nodes, for each of their roles.
  OwnShape own;
  bool allows_pushdown = true;
  bool encodes_rows = false;  // Each node's input passes through a hidden layer of its own before any edge.
  std::vector<EdgeShape> edges;  // For each relation, if any has features.

  // If set, the head starts with this, which pools each example's nodes into its embedding. The head then
  // takes the place of a residual model's.
  std::size_t (*add_pooling)(OpList& list, const ModelConfig& config, const ModelShape& shape) = nullptr;
  bool is_closed = false;  // No edge leads into a batch's targets from outside, so all hops have one block.

  bool is_plain() const { return inputs.size() == 1 && relations.size() == 1; }
  // The widest of the types' dense features.
  std::size_t dense_width() const {
    std::size_t width = 0;
    for (const InputShape& input : inputs) width = input.dense_width > width ? input.dense_width : width;
    return width;
  }
};

}  // namespace gnntrain
