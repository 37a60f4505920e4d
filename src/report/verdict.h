// Which stage limits a run.
#pragma once

#include <cstddef>
#include <string>

#include "train/outcome.h"

namespace gnntrain {

struct Verdict {
  // A stage's name; `launch` where the GPU waits for the trainer to issue its ops; `disk`; or `other`
  // where the trainer's own bookkeeping takes longest.
  std::string bottleneck;
  std::string sentence;
};

// The process's CPU time as a share of what its threads could have used.
double cpu_utilization(const Usage& usage, std::size_t threads);

// The cores that the stages kept at work. Unlike the process's CPU time, it leaves out workers that spin.
double working_cores(const Usage& usage);

// A step's span on the device includes any gaps in which it waited for the next launch.
bool waits_for_launches(double issuing, double computing);

// Whether the trainer often waits for batches, and the stages spend most of their time on pages of mapped
// files that are not in memory.
bool waits_for_disk(const Usage& usage);

// Unless it is the disk: when the threads are all busy, the bottleneck is the stage that costs the most CPU
// time. Otherwise it is the busier producer stage if the trainer often waits and a batch takes longer to make
// than to train on, and else the trainer. With a GPU, its clocks come first, since a trainer that runs ahead
// of it waits for batches at no cost.
Verdict judge(const Usage& usage, std::size_t threads);

}  // namespace gnntrain
