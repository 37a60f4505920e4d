// Which of the data are divided among the ranks.
#pragma once

#include "experiment/experiment.h"

namespace gnntrain {

// Collective. Shards the task's features and edges, as the config says or as their size requires.
void shard_data(const Experiment& experiment, Task& task, const Ranks& ranks);

// Notes what that has chosen. Throws ConfigError if runtime.graph asks for what sharded edges cannot serve.
void settle_sharding(Experiment& experiment, const Task& task);

}  // namespace gnntrain
