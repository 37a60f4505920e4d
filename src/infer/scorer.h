// The one way from a model to its outputs. Validation, `eval` and `predict` all take it, and so cannot
// disagree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "infer/model.h"
#include "nn/network.h"

namespace gnntrain {

// The model must outlive it.
class Scorer final : public Predictor {
 public:
  explicit Scorer(Model& model) : Scorer(model, model.parameters()) {}
  // With the weights of another model, which is bound to other data of the same shape.
  Scorer(Model& model, Parameters& parameters) : model_(model), parameters_(parameters) {}

  // Collective. None if the split has no examples.
  std::optional<Scores> score(Split split);

  Backend& backend() override { return model_.backend(); }
  Parameters& parameters() override { return parameters_; }
  const ModelConfig& model() const override { return model_.experiment().model; }
  std::size_t batch_size() const override;
  std::unique_ptr<Inference> node_outputs(std::size_t type, std::span<const NodeId> nodes, ModelOutput output,
                                          std::size_t kept_bytes = 0) override;
  DeviceArray<float> vectors_of(std::size_t type) override;
  void score_batches(ModelOutput output, std::uint64_t steps, const NewBatchMaker& new_maker,
                     FunctionRef<void(std::uint64_t, const Batch&, ConstMatrix)> consume) override;

 private:
  Network& network_for(ModelOutput output);

  Model& model_;
  Parameters& parameters_;
  std::map<ModelOutput, Network> networks_;
};

// Whether held-out examples are scored over all their neighbours.
bool scores_exactly(const Experiment& experiment, const Task& task);

}  // namespace gnntrain
