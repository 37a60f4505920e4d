// Brings the config of a run that release 0.1.0 saved up to date.
#pragma once

#include <filesystem>

#include "train/experiment.h"

namespace gnntrain {

// `saved` is what the run's config.yaml says.
bool needs_migration(const Experiment& saved);

// Gives `experiment` the settings under which this release computes what that run's did.
void migrate(Experiment& experiment, const std::filesystem::path& folder);

}  // namespace gnntrain
