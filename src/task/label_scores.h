// Scores a model's outputs against classes, flags or numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compute/device_array.h"
#include "dist/ranks.h"
#include "encode/targets.h"
#include "task/metrics/scores.h"
#include "task/task.h"

namespace gnntrain {
// The labels of some examples.
struct Answers {
  explicit Answers(const Task& task);

  // The metrics that apply. Classes need `predictions`, and all but many classes need `outputs`. The
  // rows of a group that tie count against the model, unless they are `in_any_order`.
  std::vector<Score> score(std::span<const std::int32_t> predictions, std::span<const float> outputs,
                           bool in_any_order = false) const;
  std::size_t size() const { return labels.size() + targets.size() / width; }

  Problem problem;
  std::size_t width;  // Of the outputs.
  std::size_t positive;
  TargetScale scale;
  // One of these two is empty. A class that the model lacks is beyond `width`.
  std::vector<std::int32_t> labels;
  std::vector<float> targets;
  // Any of these may be empty.
  std::vector<Lot> lots;
  std::vector<Time> times;
  std::vector<std::uint64_t> groups;
  std::vector<Metric> group_metrics;
};

// As Answers::score takes them.
struct Guesses {
  std::vector<std::int32_t> predictions;
  std::vector<float> outputs;  // Those of many classes are kept only with task.calibrate.
};

struct Scored : Guesses {
  Answers answers;

  std::span<const float> outputs_of(std::size_t row) const {
    return std::span(outputs).subspan(row * answers.width, answers.width);
  }
  // Without their lots, times and groups.
  Scored select(std::span<const std::size_t> rows) const;
};

// Adds up on the device. Each rank adds its share of the examples, and all get the scores of the whole. The
// loss has no class weights.
class LabelTally {
 public:
  // For up to `examples` on this rank.
  LabelTally(Backend& backend, const Task& task, std::size_t examples);

  // For the next examples, which have `labels` below the width or else `targets`.
  void add(ConstMatrix outputs, DevicePtr<const std::int32_t> labels, DevicePtr<const float> targets);

  // Collective. `answers` are those of all ranks. The tally then starts again.
  Scores finish(Answers answers);

 private:
  Backend* backend_;
  const Ranks* ranks_;
  std::optional<PointwiseError> error_;
  std::size_t added_ = 0;
  DeviceArray<std::int32_t> predictions_;
  DeviceArray<float> outputs_;
  DeviceArray<LossTotals> totals_;
};

}  // namespace gnntrain
