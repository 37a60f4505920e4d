#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "compute/device_array.h"
#include "task/problem.h"
#include "task/scores.h"

namespace gnntrain {

// The labels of a list of labelled nodes.
struct Answers {
  Answers(const Dataset& dataset, std::span<const NodeId> nodes, const TaskConfig& task);

  // The metrics that apply. Classes need `predictions`, and all but many classes need `outputs`.
  std::vector<Score> score(std::span<const std::int32_t> predictions, std::span<const float> outputs) const;

  // The mean, which is infinite if a label is of a class that the model lacks.
  double loss(const LossTotals& totals) const;

  Problem problem;
  std::size_t width;  // Of the outputs.
  std::size_t positive;
  double deviation;
  std::vector<std::int32_t> labels;  // One of these two is empty.
  std::vector<float> targets;
};

// Scores a model's outputs for a fixed list of labelled nodes. Its loss has no class weights. Each rank adds
// the outputs for its share of the nodes, and all get the scores of the whole.
class Scorer {
 public:
  Scorer(Backend& backend, const Dataset& dataset, std::span<const NodeId> nodes, const TaskConfig& task);

  // `outputs` are those of the share's nodes from `first` on.
  void add(std::size_t first, ConstMatrix outputs);

  // Collective, once every node has been added. The scorer can then be used again.
  Scores finish();

 private:
  Backend* backend_;
  Answers answers_;
  DeviceArray<std::int32_t> labels_;
  DeviceArray<float> targets_;
  DeviceArray<std::int32_t> predictions_;
  DeviceArray<float> outputs_;
  DeviceArray<LossTotals> totals_;
};

}  // namespace gnntrain
