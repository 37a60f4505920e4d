#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "task/row_batches.h"
#include "task/scorer.h"

namespace gnntrain {

// Scores a model's outputs for held-out rows, over all of them together, wherever batches and ranks divide
// them.
class RowScorer {
 public:
  RowScorer(Backend& backend, const Dataset& dataset, const TaskConfig& task);

  void add(const Batch& batch, const RowNotes& notes, ConstMatrix outputs);
  // Collective.
  Scores finish();

 private:
  void add_group_scores(std::span<const float> logits, Scores& scores) const;

  Backend* backend_;
  Answers answers_;
  std::vector<std::uint64_t> cutoffs_;
  DeviceArray<LossTotals> totals_;
  DeviceArray<std::int32_t> predicted_;
  std::vector<std::int32_t> predictions_;
  std::vector<float> outputs_;
  std::vector<std::uint64_t> groups_;
};

}  // namespace gnntrain
