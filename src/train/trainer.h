// The epoch loop.
#pragma once

#include <cstdint>

#include "experiment/experiment.h"
#include "train/checkpoint.h"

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

// What a run starts from. Each part is given up once it has been used.
struct Start {
  std::optional<Checkpoint> resumed;
  Fingerprint data;            // For checkpoints.
  std::vector<float> weights;  // A flat buffer, in the place of random ones.
  Stopwatch program;           // Started with the process.
  // For a refit, what validation chose: the epoch to stop after, and the model's statistics.
  std::optional<std::uint64_t> epochs;
  Tensors statistics;

  bool ends_with_checkpoint = false;  // More is to come before the result, which a stop would otherwise lose.
};

// Trains within the caller's thread budget, and saves the best weights in `folder`. `experiment` has been
// resolved. If the loss or a weight stops being finite it throws TrainingError, having saved the last
// weights that are known to be good. On a stop signal or at train.max_time, it saves a checkpoint and throws
// StoppedError. Nothing is saved once a file that the data are still read from has changed.
Outcome train(const Experiment& experiment, const Task& task, Backend& backend, RunFolder& folder,
              Observer& observer, Start start = {});

}  // namespace gnntrain
