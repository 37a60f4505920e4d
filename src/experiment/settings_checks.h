// Settings that do not fit the data, or that would do nothing.
#pragma once

#include "compute/backend.h"
#include "experiment/experiment.h"

namespace gnntrain {

// Throws ConfigError if the model or the sampler cannot work on the graph's types and relations.
void check_graph(const Experiment& experiment, const Dataset& dataset);

// For a new run. Throws ConfigError if neither the examples nor the sampler go by the edges' times.
void refuse_unused_times(const Experiment& experiment, const Task& task);

// Warns of edges, weights and times that the model will not learn from, and of links without negatives.
void warn_of_idle_edges(const Experiment& experiment, const Task& task);

// The one check of keys that were set, but cannot take effect.

// For the needs that the config alone settles. Throws ConfigError.
void refuse_idle_settings(const Experiment& experiment);

// For the others, before `experiment` is resolved.
void warn_of_idle_settings(const Experiment& experiment, const Task& task, const Backend& backend);

}  // namespace gnntrain
