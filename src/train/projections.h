// data.pca: puts principal components in the place of a data set's features.
#pragma once

#include <filesystem>

#include "io/safetensors.h"
#include "train/experiment.h"

namespace gnntrain {

struct Projections {
  Tensors tensors;  // The content of pca.safetensors.
  // Of the features as they were, and of the components. Unlike their product, these are the same on any
  // device.
  std::uint64_t hash = 0;
};

// Takes the components from `saved`'s run if there is one, whatever the experiment says; or else from the run
// in the folder `resumed`; or else fits them. Throws ConfigError if no node type has enough features, and
// DataError if saved components are damaged or are for other features.
void project_features(Dataset& dataset, const Experiment& experiment, const Encoding* saved,
                      const std::filesystem::path& resumed);

}  // namespace gnntrain
