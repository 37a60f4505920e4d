// Where dense features live when a GPU trains. Each choice is logged with its reason.
#pragma once

#include "sample/feature_gatherer.h"
#include "train/experiment.h"

namespace gnntrain {

// Settles `runtime.features` and `runtime.gpu_cache`, and turns `runtime.pushdown` off where a cache rules it
// out. `may_push_down` says whether the model and the config leave pushdown open.
void choose_placement(Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu, bool may_push_down);

// Whether `auto` would keep dense features on the GPU.
bool features_fit(const Experiment& experiment, const Dataset& dataset, const GpuInfo& gpu);

// Copies to the GPU the features that the resolved `experiment` keeps there.
void fill_resident(ResidentFeatures& resident, const Experiment& experiment, const Dataset& dataset,
                   const FeatureGatherer& gatherer);

// The bytes that may stay on the GPU for the whole run.
std::size_t room_on(const GpuInfo& gpu, const Experiment& experiment, const Dataset& dataset, bool pushdown);

// For the log.
std::string megabytes(std::size_t bytes);

}  // namespace gnntrain
