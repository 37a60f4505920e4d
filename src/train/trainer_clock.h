#pragma once

#include <array>
#include <cstddef>

#include "base/memory.h"
#include "base/stage_clock.h"
#include "train/outcome.h"

namespace gnntrain {

// Where the trainer's thread spends its time. It is always in exactly one phase, so no time goes missing.
class TrainerClock {
 public:
  enum class Phase : std::size_t { waiting, computing, other, evaluating };

  // The trainer is in `phase` while this lives, and in `other` when none does.
  class In {
   public:
    In(TrainerClock& clock, Phase phase)
        : clock_(&clock),
          charge_(phase == Phase::computing ? &clock.compute_cpu_ : nullptr),
          span_(name_of(phase)) {
      clock.enter(phase);
    }
    ~In() { clock_->enter(Phase::other); }
    In(const In&) = delete;
    In& operator=(const In&) = delete;

   private:
    TrainerClock* clock_;
    CpuAccount::Charge charge_;
    Span span_;
  };

  // Sets the parts that the trainer knows. They leave out evaluation.
  void read(Usage& usage);
  double seconds_in(Phase phase) const { return to_seconds(spent_[static_cast<std::size_t>(phase)]); }

 private:
  static const char* name_of(Phase phase);
  void enter(Phase phase);

  Duration start_ = wall_time();
  Duration cpu_start_ = process_cpu_time();
  std::size_t faults_start_ = page_faults().major;
  Phase phase_ = Phase::other;
  Duration phase_start_ = start_;
  std::array<Duration, 4> spent_{};
  CpuAccount compute_cpu_;
};

}  // namespace gnntrain
