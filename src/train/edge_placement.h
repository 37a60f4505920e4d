// Whether a GPU that holds the features holds the edges too, and which hops it then draws. No choice here
// changes a bit of the result. Each is logged with its reason.
#pragma once

#include "sample/resident_features.h"
#include "train/experiment.h"

namespace gnntrain {

// Throws ConfigError if `runtime.sampling` asks what the GPU cannot do. The rest of `runtime` is resolved.
void check_sampling(const Experiment& experiment, const Dataset& dataset);

// Whether the GPU would draw every hop of a training batch, given the memory.
bool gpu_would_draw_all(const Experiment& experiment, const Dataset& dataset);

// For a `resident` that holds all rows. Returns whether the GPU is to draw every hop of a training batch.
bool place_edges(ResidentFeatures& resident, const Experiment& experiment, const Dataset& dataset,
                 const GpuInfo& gpu, const EdgeWeighting& weighting);

}  // namespace gnntrain
