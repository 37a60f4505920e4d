// Turns a model's config into an op list.
#pragma once

#include <cstddef>
#include <vector>

#include "nn/layers/layer.h"
#include "nn/model_config.h"
#include "nn/model_shape.h"

namespace gnntrain {

enum class ModelOutput {
  scores,  // Of nodes, or of a batch's examples.
  // What the output layer or the head is given. A model of one layer and no head has only its scores.
  embeddings,
  head  // The scores, from vectors that are worked out beforehand.
};

struct TrainingOptions {
  std::vector<HopShape> hops;  // The targets' first.
  bool pushdown = false;
  bool feature_gradient = false;  // Also find the gradient of the dense features, which are value 0.
  ModelOutput output = ModelOutput::scores;
  std::size_t sparse_rows = SIZE_MAX;
  // With pushdown on a GPU that holds the features. Two products would each pass over the first layer's
  // output.
  bool joins_inputs = false;
  bool joins_layers = false;  // The same for the layers after the first, on any GPU.
  bool bf16 = false;          // If the back end has it.
};

// For each relation, whether the first layer does no more with its sources' features than reduce them.
std::vector<bool> reducible_relations(const ModelConfig& config, const ModelShape& shape);
// Whether that holds for any.
bool can_push_down(const ModelConfig& config, const ModelShape& shape);

// The last value of each list is the model's output. Both declare the same `parameters`.
OpList training_ops(const ModelConfig& config, const ModelShape& shape, const TrainingOptions& options,
                    Backend& backend, Parameters& parameters);
OpList inference_ops(ModelConfig config, const ModelShape& shape, Backend& backend, Parameters& parameters,
                     ModelOutput output = ModelOutput::scores, bool bf16 = false);

}  // namespace gnntrain
