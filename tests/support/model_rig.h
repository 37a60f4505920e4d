// A model on a data set, without the training loop around it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "infer/exact_inference.h"
#include "nn/model.h"
#include "sample/sampler_config.h"

namespace gnntrain::testing {

// Hop shapes that make each layer take that order, if it has a choice.
std::vector<HopShape> aggregating_first(std::size_t hops);
std::vector<HopShape> transforming_first(std::size_t hops);

struct NamedModel {
  std::string name;
  ModelConfig config;
};

// `base`, whose width three heads must be able to share, with each layer type and each option that changes
// the ops.
std::vector<NamedModel> model_variants(ModelConfig base);

struct ModelRig {
  ModelRig(Backend& device, Dataset data, const ModelConfig& config, const TrainingOptions& options);

  // Makes and sends `batch`.
  void sample(std::span<const NodeId> targets, Fanout fanout = {}, std::uint64_t step = 0);

  std::vector<float> download(ConstMatrix matrix) const;
  std::vector<float> infer(std::span<const NodeId> targets, ChunkLimits limits = {});

  Backend& backend;
  Dataset dataset;
  EdgeWeighting weighting;
  FeatureGatherer gatherer;
  Parameters parameters;
  Network training;
  Network inference;
  Batch batch;
};

}  // namespace gnntrain::testing
