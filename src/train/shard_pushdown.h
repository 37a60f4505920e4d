#pragma once

#include "train/experiment.h"

namespace gnntrain {

// Collective, for sharded features and a model that can be pushed down. Counts the bytes that a trial batch
// would send between ranks either way, and logs them.
bool pushdown_sends_less(const Experiment& experiment, const Dataset& dataset);

}  // namespace gnntrain
