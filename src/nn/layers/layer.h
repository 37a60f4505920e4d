// Layers only compose ops. They have PyG's definitions, parameter names and initialisation.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "nn/model_config.h"
#include "nn/model_shape.h"
#include "nn/op_list.h"

namespace gnntrain {

// The shape of a hop, for each node that it leads to. Estimates will do: they only pick the cheaper of two
// ways to compute the same thing.
struct HopShape {
  double edges = 1;
  double sources = 1;
  bool has_short_rows = false;  // A small fan-out bounds them.
};

// Fetching a value along an edge takes about as long as this many multiply-adds in a matrix product.
inline constexpr double kGatherCost = 16;

// Dense columns, then sparse ones. Only a first layer has sparse columns or reduced features.
struct LayerInput {
  std::optional<ValueId> dense;
  bool is_reduced = false;  // The producers sum the neighbours' features.

  // Those sums and `dense` side by side, if a layer may read that in their place.
  std::optional<ValueId> joined;
  std::size_t dense_width = 0;
  std::size_t sparse_width = 0;
  bool sparse_is_dropped = false;

  std::size_t width() const { return dense_width + sparse_width; }
};

using TypedInputs = std::vector<LayerInput>;  // For each node type.

struct Layer {
  const ModelConfig* config = nullptr;
  std::size_t index = 0;
  std::string name;        // What its parameters' names start with, such as convs.0.
  std::size_t level = 0;   // Of its output.
  LayerInput input;        // Of the edges' sources.
  LayerInput own;          // Of the nodes that it computes, which is the same unless `bipartite`.
  bool bipartite = false;  // The two are of different types, and so no node can have a self loop.
  std::size_t width = 0;
  bool is_output = false;         // Of the model. Any other layer is model.hidden wide.
  bool is_for_target = true;      // Its nodes are of the shape's `target` type.
  bool has_many_sources = false;  // Several types beside the target have nodes at its level.
  bool is_sole_reader = false;    // Of its input.
  bool may_join = false;          // It may use add_aggregate_and_join.
  HopShape hop;
  EpilogueSpec epilogue;  // The layer adds its bias.

  std::string name_of(std::string_view parameter) const { return name + '.' + std::string(parameter); }
};

// What the rest of the program knows of a value of model.type. The list in meson.build names them all.
struct LayerType {
  const char* summary = "";  // For the manual.
  // Adds one layer, which ends with `layer.epilogue`, and returns its output.
  ValueId (*add)(OpList& list, Layer layer) = nullptr;
  // In place of `add`, for a layer that is not the sum of one for each relation.
  ValueId (*add_all_relations)(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                               Layer layer) = nullptr;
  // In place of both, for a model whose only weights are the nodes' learned vectors. It sets `list.outputs`.
  // `needed` says which types have nodes at each level.
  void (*add_all_layers)(OpList& list, const ModelShape& shape, const TypedInputs& inputs,
                         const std::vector<std::vector<bool>>& needed) = nullptr;
  // The weights that its edges carry.
  Reduction (*reduction)(const ModelConfig& config) = [](const ModelConfig&) { return Reduction::sum; };
  bool reads_edges = true;
  // It reads its neighbours through `add_neighbor_sums`, unless it takes their largest.
  bool pushes_down = false;
  // And only products read those sums and its own input, so both may be deferred.
  bool folds_encoders = false;
  bool attends = false;  // It has heads.
  // In a way of its own. Any other layer that reads edges is followed by `add_edge_terms`.
  bool takes_edge_features = false;
};

inline const LayerType& layer_type(const ModelConfig& config) {
  return *kLayerTypes[static_cast<std::size_t>(config.layer())];
}

// The bounds of initial weights: those of torch.nn.Linear, and of Glorot and Bengio (AISTATS 2010).
double linear_bound(std::size_t in);
double glorot(std::size_t in, std::size_t out);

// The weight of a torch.nn.Linear called `name`, with its bias as one more row.
Weight declare_affine(OpList& list, const std::string& name, std::size_t in, std::size_t width);

// A torch.nn.Linear called `name`, for the nodes of `level`. With `is_shared`, other types have it too.
ValueId add_affine(OpList& list, const std::string& name, std::size_t level, const LayerInput& input,
                   std::size_t width, EpilogueSpec epilogue, bool is_shared = false);

// The relations with edge features that lead to the nodes of the list's scope.
std::vector<std::size_t> relations_with_features(const OpList& list);

// Adds to a layer's `output` a linear map of the features of those edges, reduced as their sources are.
ValueId add_edge_terms(OpList& list, const Layer& layer, ValueId output, const EpilogueSpec& epilogue);

// input * weight, for the nodes of `level`.
ValueId add_transform(OpList& list, std::size_t level, const LayerInput& input, Weight weight,
                      const EpilogueSpec& epilogue);

// For each node of `level`, the weighted sum of its neighbours' dense input. It is deferred if that is.
ValueId add_neighbor_sums(OpList& list, std::size_t level, const LayerInput& input);

// Aggregation commutes with the product, so either may come first. Whether those sums are the cheaper order.
bool should_aggregate_first(const OpList& list, const Layer& layer);

}  // namespace gnntrain
