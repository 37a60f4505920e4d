// Layers only compose ops. They have PyG's definitions, parameter names and initialisation.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "nn/ops/ops.h"

namespace gnntrain {

// The shape of a hop, for each node that it leads to. Estimates will do: they only pick the cheaper of two
// ways to compute the same thing.
struct HopShape {
  double edges = 1;
  double sources = 1;
};

// Dense columns, then sparse ones. Only a first layer has sparse columns or reduced features.
struct LayerInput {
  std::optional<ValueId> dense;
  std::optional<ValueId> reduced;  // The neighbours' `dense`, if the producers aggregate it.
  std::size_t dense_width = 0;
  std::size_t sparse_width = 0;
  bool sparse_is_dropped = false;

  std::size_t width() const { return dense_width + sparse_width; }
};

struct Layer {
  std::size_t index = 0;
  std::string name;        // What its parameters' names start with, such as convs.0.
  std::size_t level = 0;   // Of its output.
  LayerInput input;        // Of the edges' sources.
  LayerInput own;          // Of the nodes that it computes, which is the same unless `bipartite`.
  bool bipartite = false;  // The two are of different types, and so no node can have a self loop.
  std::size_t width = 0;
  HopShape hop;
  Finish finish;  // The layer adds its bias.

  std::string name_of(std::string_view parameter) const { return name + '.' + std::string(parameter); }
};

ValueId add_sage_layer(OpList& list, Layer layer);
ValueId add_gcn_layer(OpList& list, Layer layer);
ValueId add_mlp_layer(OpList& list, Layer layer);

// input * weight, for the nodes of `level`.
ValueId add_transform(OpList& list, std::size_t level, const LayerInput& input, Weight weight,
                      const Finish& finish);

// Aggregation commutes with the product, so either may come first. Returns the neighbours' aggregated
// input if that is the cheaper order, and otherwise adds nothing.
std::optional<ValueId> aggregate_first(OpList& list, const Layer& layer);

}  // namespace gnntrain
