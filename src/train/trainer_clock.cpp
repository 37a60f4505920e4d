#include "train/trainer_clock.h"

#include <utility>

namespace gnntrain {

const char* TrainerClock::name_of(Phase phase) {
  constexpr std::array kNames = {"wait for a batch", "compute", "other", "evaluate"};
  return kNames[static_cast<std::size_t>(phase)];
}

void TrainerClock::enter(Phase phase) {
  // The process's CPU time and faults are counted from a start that moves on by those of evaluation.
  if (phase == Phase::evaluating) {
    cpu_start_ -= process_cpu_time();
    faults_start_ -= page_faults().major;
  }
  if (phase_ == Phase::evaluating) {
    cpu_start_ += process_cpu_time();
    faults_start_ += page_faults().major;
  }
  const Duration now = wall_time();
  spent_[static_cast<std::size_t>(std::exchange(phase_, phase))] += now - std::exchange(phase_start_, now);
}

void TrainerClock::read(Usage& usage) {
  usage.process_cpu = to_seconds(process_cpu_time() - cpu_start_);
  usage.disk_faults = page_faults().major - faults_start_;
  enter(phase_);
  usage.wall = to_seconds(phase_start_ - start_) - seconds_in(Phase::evaluating);
  usage.compute = {.busy = seconds_in(Phase::computing),
                   .starved = seconds_in(Phase::waiting),
                   .cpu = to_seconds(compute_cpu_.total()),
                   .serial = to_seconds(compute_cpu_.serial())};
  usage.other = seconds_in(Phase::other);
}

}  // namespace gnntrain
