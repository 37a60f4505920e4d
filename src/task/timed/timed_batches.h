// Batches of examples with times.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gather/batch_feed.h"
#include "task/schedule.h"
#include "task/timed/timed_inputs.h"

namespace gnntrain {

// Which examples each step has. What it refers to must outlive the makers.
struct ExampleSteps {
  const TimedExamples* examples = nullptr;
  std::span<const NodeId> listed;
  bool have_labels = true;
  std::optional<Schedule> schedule;  // For training, where the ranks share each step.
  std::size_t batch_size = 0;        // Otherwise they are this rank's, and are taken in order.

  std::uint64_t count() const { return divide_up(listed.size(), batch_size); }
  std::span<const NodeId> of(std::uint64_t step) const {
    return listed.subspan(step * batch_size, std::min(batch_size, listed.size() - step * batch_size));
  }
};

// Outside training, every batch has the same draws. The references must outlive it.
class TimedBatchMaker : public BatchMaker {
 public:
  TimedBatchMaker(const Task& task, const TimedInputs& inputs, const ExampleSteps& steps,
                  const Sampling& sampling, const FeatureGatherer& gatherer)
      : BatchMaker(sampling, gatherer),
        task_(task),
        inputs_(inputs),
        steps_(steps),
        picks_(inputs.roles().size()) {}

  const Neighborhood& sample(std::uint64_t step) final;

 protected:
  const Dataset& dataset() const { return task_.dataset(); }
  const ExampleSteps& steps() const { return steps_; }
  std::span<const NodeId> examples() const { return examples_; }

 private:
  // Adds those of `examples()`.
  virtual void list_rows(std::uint64_t step, HeadRows& rows) = 0;

  // Their own features, their keys for dropout, and what the loss needs.
  virtual void add_own(Batch& batch) = 0;

  void add_examples(Batch& batch) final;

  struct Picked {
    std::vector<std::uint32_t> offsets;
    std::vector<std::uint32_t> places;  // Among the batch's nodes.
  };

  const Task& task_;
  const TimedInputs& inputs_;
  ExampleSteps steps_;
  std::vector<NodeId> examples_;
  HeadRows rows_;
  std::vector<Picked> picks_;  // For each role.
  const Neighborhood* neighborhood_ = nullptr;
};

}  // namespace gnntrain
