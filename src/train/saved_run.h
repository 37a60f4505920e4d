// A finished run, opened to be applied to its own data or to others.
#pragma once

#include <filesystem>
#include <vector>

#include "train/carry_over.h"
#include "train/run_record.h"

namespace gnntrain {

// Throws DataError unless the folder holds a finished run.
TrainedModel read_trained_model(const std::filesystem::path& folder);

// `source` names the run folder. A run that had a GPU takes whatever device there is now, unless the
// overrides say otherwise. Edges that were read from a node table move with it.
Experiment read_saved_experiment(config::Source source);

// The data to apply the model to, with a warning where they are plainly unlike those of training.
Dataset load_for_model(const Experiment& experiment, const TrainedModel& trained,
                       const std::optional<RunRecord>& record, bool needs_labels);

// The flat buffer of a Learner's weights, as carry_over matches them.
std::vector<float> weights_from(const TrainedModel& trained, const Experiment& experiment,
                                const Dataset& dataset, CarryFor purpose);

}  // namespace gnntrain
