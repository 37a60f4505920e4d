// The epoch loop.
#pragma once

#include <cstdint>

#include "train/checkpoint.h"
#include "train/experiment.h"

namespace gnntrain {

struct Progress {
  std::uint64_t epoch = 0;
  std::uint64_t step = 0;
  std::uint64_t most_steps = 0;
  std::uint64_t examples = 0;
  double loss = 0;               // The mean over this epoch so far.
  std::uint64_t first_step = 0;  // Those before it, and their examples, were done before a resume.
};

// Is told how the run goes, on the trainer's thread.
class Observer {
 public:
  virtual ~Observer() = default;

  // A few times a second.
  virtual void progressed(const Progress& progress) = 0;
  virtual void finished_epoch(const EpochRecord& record) = 0;
};

// Trains within the caller's thread budget, and saves the best weights in `folder`. `experiment` has been
// resolved. If the loss or a weight stops being finite it throws TrainingError, having saved the last
// weights that are known to be good. On a stop signal or at train.max_time by `program`, it saves a
// checkpoint and throws StoppedError. `first_weights`, a flat buffer, take the place of random ones.
Outcome train(const Experiment& experiment, const Dataset& dataset, Backend& backend, RunFolder& folder,
              Observer& observer, const std::optional<Checkpoint>& resumed = {},
              const Stopwatch& program = {}, std::span<const float> first_weights = {});

}  // namespace gnntrain
