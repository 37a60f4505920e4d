// A model's outputs for nodes, links or rows, and their scores, with the weights as they are at the time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "nn/link_decoder.h"
#include "nn/network.h"
#include "task/link_ranker.h"
#include "task/row_batches.h"
#include "task/scores.h"
#include "train/experiment.h"
#include "train/inference.h"

namespace gnntrain {

// Scores one side of the split, as often as it is asked.
using Evaluator = std::function<Scores()>;

// What it shares with training must outlive it, and it must outlive what it makes.
class Predictor {
 public:
  struct Shared {
    const Experiment& experiment;
    const Dataset& dataset;
    Backend& backend;
    Parameters& parameters;
    const EdgeWeighting& weighting;
    const FeatureGatherer& gatherer;
    std::function<const Sampling&()> training_sampling;
  };

  explicit Predictor(Shared shared);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;

  // Exact or sampled, as eval.fanout says. Exact inference keeps up to `cache_bytes` of its batches.
  std::unique_ptr<Inference> make_inference(std::size_t type, std::span<const NodeId> nodes,
                                            ModelOutput output, std::size_t cache_bytes = 0);
  Evaluator make_evaluator(Side side, std::size_t cache_bytes = 0);
  // For link prediction. There can be one at a time.
  std::unique_ptr<LinkRanker> make_ranker();

  // Collective. Calls `consume` with the outputs for this rank's share of the streamed rows of a side, in the
  // order of their files.
  void infer_rows(Side side, FunctionRef<void(const Batch&, RowNotes&, ConstMatrix)> consume);

 private:
  PipelineLimits pipeline_limits() const;
  DeviceArray<float> vectors_of(std::size_t type);
  Scores score_links_in_time(Side side);

  const Experiment* experiment_;
  const Dataset* dataset_;
  Backend* backend_;
  const EdgeWeighting* weighting_;
  const FeatureGatherer* gatherer_;
  std::function<const Sampling&()> training_sampling_;
  Network inference_;
  Network embedding_;
  std::optional<LinkDecoder> decoder_;
};

}  // namespace gnntrain
