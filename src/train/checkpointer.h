// Decides when a run saves or stops, and moves a learner's state to and from checkpoints.
#pragma once

#include <future>
#include <span>

#include "train/checkpoint.h"
#include "train/learner.h"

namespace gnntrain {

// The arguments must outlive it.
class Checkpointer {
 public:
  // `program` started with the process; train.max_time counts from then.
  Checkpointer(const Experiment& experiment, const Ranks& ranks, Fingerprint data, Learner& learner,
               const RunFolder& folder, const Stopwatch& program)
      : max_time_(experiment.train.max_time),
        every_(experiment.output.checkpoint_every),
        ranks_(ranks),
        learner_(learner),
        folder_(folder),
        program_(program),
        data_(std::move(data)) {}

  // Sets the learner's state, and returns the best weights. The data must have been checked.
  std::vector<float> restore(const Checkpoint& checkpoint);

  // Both are collective. With several ranks, what a clock or a signal tells one of them takes effect for all
  // a step later, so that none has to wait for the others' word.
  bool is_due(std::uint64_t steps);
  // Throws StoppedError after saving, if the run is to stop.
  void save(const Position& position, std::span<const float> weights, std::span<const float> best_weights);

 private:
  // In rising order of weight.
  enum class Wish : std::uint8_t { none, save, max_time, sigterm, sigint, sigusr1, sighup };

  Wish own_wish() const;

  std::optional<Interval> max_time_;
  std::optional<Interval> every_;
  const Ranks& ranks_;

  Learner& learner_;
  const RunFolder& folder_;
  Stopwatch program_;
  Stopwatch since_save_;
  Fingerprint data_;
  std::size_t next_file_ = 0;

  std::future<std::vector<std::byte>> wishes_;
};

}  // namespace gnntrain
