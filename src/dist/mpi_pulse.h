// Each rank tells the next that it is alive, since not every launcher ends a job that has lost one.
#pragma once

#include <mpi.h>

#include <chrono>
#include <string>

namespace gnntrain {

// For how long a rank may be silent. Throws ConfigError if GNNTRAIN_RANK_TIMEOUT is no number of seconds.
std::chrono::seconds rank_timeout();

// For the thread that makes MPI's calls.
class Pulse {
 public:
  // Collective.
  explicit Pulse(std::chrono::seconds limit);

  // To be called often. Throws TrainingError if the rank before this one has been silent for too long.
  void keep();
  // Collective. Takes in every beat that is still on its way, as MPI_Finalize demands.
  void stop();

 private:
  using Clock = std::chrono::steady_clock;

  void hear();

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int previous_ = 0;
  int next_ = 0;
  std::string previous_host_;
  std::chrono::seconds limit_;
  Clock::time_point last_look_;
  Clock::duration silence_{};
  Clock::duration since_beat_{};
  bool has_heard_last_ = false;
};

}  // namespace gnntrain
