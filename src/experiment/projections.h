// data.pca: puts principal components in the place of a data set's features.
#pragma once

#include <filesystem>

#include "experiment/experiment.h"

namespace gnntrain {

// In a run folder.
inline constexpr std::string_view kPcaFile = "pca.safetensors";

// Takes the components from `saved`'s run if there is one, whatever the experiment says; or else from the run
// in the folder `resumed`; or else fits them. Throws ConfigError if no node type has enough features, and
// DataError if saved components are damaged or are for other features.
void project_features(Dataset& dataset, const Experiment& experiment, const Ranks& ranks,
                      const Encoding* saved, const std::filesystem::path& resumed);

}  // namespace gnntrain
