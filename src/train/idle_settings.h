// The one check of keys that were set, but cannot take effect.
#pragma once

#include "compute/backend.h"
#include "dataset/dataset.h"
#include "train/experiment.h"

namespace gnntrain {

// For the needs that the config alone settles. Throws ConfigError.
void refuse_idle_settings(const Experiment& experiment);

// For the others, before `experiment` is resolved.
void warn_of_idle_settings(const Experiment& experiment, const Dataset& dataset, const Backend& backend);

}  // namespace gnntrain
