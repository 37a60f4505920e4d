#pragma once

#include "train/experiment.h"

namespace gnntrain {

// Throws ConfigError if the model or the sampler cannot work on the graph's types and relations.
void check_graph(const Experiment& experiment, const Dataset& dataset);

// Throws ConfigError if a relation says no more and no less than the labels of the held-out nodes.
void check_labels_are_no_edges(const Experiment& experiment, const Dataset& dataset);

// Warns of edges, weights and times that the model will not learn from, and of links without negatives.
void warn_of_idle_edges(const Experiment& experiment, const Dataset& dataset);

}  // namespace gnntrain
