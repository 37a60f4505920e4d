// Batches of the examples that a Dataset holds labels for.
#pragma once

#include <optional>
#include <span>

#include "task/label_scores.h"
#include "task/task.h"

namespace gnntrain {

// Which examples each step has. `listed` must outlive the makers.
struct ExampleSteps {
  std::span<const NodeId> listed;
  bool have_labels = true;
  std::optional<Schedule> schedule;  // For training, where the ranks share each step.
  std::size_t batch_size = 0;        // Otherwise they are this rank's, and are taken in order.

  // This rank's share of a side.
  static ExampleSteps held_out(const Task& task, Split split, std::size_t batch_size) {
    return {.listed = task.ranks().share(task.count(split)).of(std::span(task.dataset().split.on(split))),
            .batch_size = batch_size};
  }

  std::uint64_t count() const { return divide_up(listed.size(), batch_size); }
  std::span<const NodeId> of(std::uint64_t step) const {
    return listed.subspan(step * batch_size, std::min(batch_size, listed.size() - step * batch_size));
  }
};

// The references must outlive it.
class ExampleBatchMaker : public BatchMaker {
 public:
  ExampleBatchMaker(const Task& task, const ExampleSteps& steps, const Sampling& sampling,
                    const FeatureGatherer& gatherer)
      : BatchMaker(sampling, gatherer), task_(task), steps_(steps) {}

 protected:
  const Dataset& dataset() const { return task_.dataset(); }
  const ExampleSteps& steps() const { return steps_; }
  std::span<const NodeId> examples() const { return examples_; }

  // Sets `examples()` to this rank's of the step.
  void take_examples(std::uint64_t step);

  // Outside training, every batch has the same draws.
  const Neighborhood& draw(std::uint64_t step) {
    return sampler().draw(steps_.schedule ? step : kEvaluationStep);
  }

  // Adds the picks of the next role, whose nodes are of this type.
  void add_role(const SparseSlices& picks, std::size_t type, Batch& batch) const;

  // Makes the examples the head's rows, with their own features and their labels.
  void add_rows(const FeatureStore& features, Batch& batch);

 private:
  const Task& task_;
  ExampleSteps steps_;
  std::vector<NodeId> examples_;
};

// Collective. The scores of the side that has these `answers`, and whose share on this rank `new_maker` makes
// the `steps` of.
Scores score_steps(const Task& task, Predictor& predictor, Answers answers, const ExampleSteps& steps,
                   const NewBatchMaker& new_maker);

// Of the one step that `new_maker` makes.
std::vector<float> outputs_of_one(Predictor& predictor, const NewBatchMaker& new_maker);

// Writes the file of `predict`, with a row for each example of the `steps`.
void write_steps(const Task& task, Predictor& predictor, const PredictionOptions& options,
                 const ExampleSteps& steps, const NewBatchMaker& new_maker,
                 FunctionRef<std::string(NodeId)> id_of);

// Takes the examples that `was_seen` out of validation and the test, with a warning that calls them `noun`.
void leave_out_seen(SplitIds& split, const char* noun, FunctionRef<bool(NodeId)> was_seen);

}  // namespace gnntrain
