// A run that is opened again: to go on, or to be applied to its own data or to others.
#pragma once

#include <filesystem>

#include "dataset/fingerprint.h"
#include "experiment/experiment.h"
#include "run/run_record.h"

namespace gnntrain {

// Whether release 0.1.0 saved the run. `saved` is what its config.yaml says.
bool needs_migration(const Experiment& saved);

// Gives `experiment` the settings under which this release computes what that run's did.
void migrate(Experiment& experiment, const std::filesystem::path& folder);

// Makes `given` go on with the run whose resolved config is at `saved`: each `auto` that can change the
// result becomes what it was then. Throws ConfigError, naming the keys, if `given` would learn something
// else. The `data` section is compared only if `with_data`; a fingerprint is the better judge of it. Returns
// whether the run needed migrating.
bool continue_run(Experiment& given, const std::filesystem::path& saved, bool with_data);

// Throws a DataError that names the parts which differ. `since` is "the checkpoint", or the like.
void check_same_data(const Fingerprint& before, const Fingerprint& now, const std::filesystem::path& folder,
                     const char* since);

struct TrainedModel {
  std::string file;  // Of the weights, for messages.
  Encoding encoding;
  Tensors weights;
};

// Throws DataError unless the folder holds a finished run.
TrainedModel read_trained_model(const std::filesystem::path& folder);

// `source` names the run folder. A run that had a GPU takes whatever device there is now, unless the
// overrides say otherwise. Edges that were read from a node table move with it.
Experiment read_saved_experiment(config::Source source);

// The data to apply the model to, with a warning where they are plainly unlike those of training. Completes
// the request.
std::unique_ptr<Task> load_for_model(const Experiment& experiment, TaskRequest& request,
                                     const Encoding& saved, const std::optional<RunRecord>& record);

// The task of the run in `folder`, which goes on. One of an earlier format keeps the encoding that it began
// with, as its cells might now be fitted otherwise.
std::unique_ptr<Task> load_to_resume(const Experiment& experiment, TaskRequest request,
                                     const std::filesystem::path& folder);

}  // namespace gnntrain
