// Batches of examples with times.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gather/batch_feed.h"
#include "task/example_steps.h"
#include "task/schedule.h"
#include "task/timed/timed_inputs.h"

namespace gnntrain {

// The references must outlive it.
class TimedBatchMaker : public ExampleBatchMaker {
 public:
  TimedBatchMaker(const Task& task, const TimedInputs& inputs, const TimedExamples& all,
                  const ExampleSteps& steps, const Sampling& sampling, const FeatureGatherer& gatherer)
      : ExampleBatchMaker(task, steps, sampling, gatherer),
        inputs_(inputs),
        all_(all),
        picks_(inputs.roles().size()) {}

  const Neighborhood& sample(std::uint64_t step) final;

 protected:
  // Those that the steps list some of.
  const TimedExamples& all() const { return all_; }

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

  const TimedInputs& inputs_;
  const TimedExamples& all_;
  HeadRows rows_;
  std::vector<Picked> picks_;  // For each role.
  const Neighborhood* neighborhood_ = nullptr;
};

}  // namespace gnntrain
