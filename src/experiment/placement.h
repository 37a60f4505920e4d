// Where the features and the edges live, and where they are reduced. Each choice is logged with its reason.
#pragma once

#include <cstddef>
#include <vector>

#include "experiment/experiment.h"
#include "gather/feature_gatherer.h"

namespace gnntrain {

// Which feature rows are worth keeping on a GPU, found by sampling a few batches ahead of training (Yang et
// al., "GNNLab", EuroSys 2022).
struct HotRows {
  std::vector<std::vector<NodeId>> nodes;  // For each type, ascending.

  // Means over further batches, which had no say in the choice.
  double rows_read = 0;
  double rows_missed = 0;
  double bytes_with_cache = 0;  // That a batch sends, about.
  double bytes_with_pushdown = 0;
};

// The rows that the most batches read, as far as `bytes` go. The degree breaks ties, since few batches see
// few nodes.
HotRows find_hot_rows(const Experiment& experiment, const Task& task, std::size_t bytes);

// Collective, for sharded features and a model that can be pushed down. Counts the bytes that a trial batch
// would send between ranks either way, and logs them.
bool pushdown_sends_less(const Experiment& experiment, const Task& task);

// Settles `runtime.features` and `runtime.gpu_cache`, and turns `runtime.pushdown` off where a cache rules it
// out. `may_push_down` says whether the model and the config leave pushdown open.
void choose_placement(Experiment& experiment, const Task& task, const GpuInfo& gpu, bool may_push_down);

// Whether `auto` would keep dense features on the GPU.
bool features_fit(const Experiment& experiment, const Task& task, const GpuInfo& gpu);

// Copies to the GPU the features that the resolved `experiment` keeps there.
void place_features(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment,
                    const Task& task);

// The bytes that may stay on the GPU for the whole run.
std::size_t room_on(const GpuInfo& gpu, const Experiment& experiment, const Task& task, bool pushdown);

// Whether a GPU that holds the features holds the edges too, and which hops it then draws. No choice here
// changes a bit of the result.

// Throws ConfigError if `runtime.sampling` asks what the GPU cannot do. The rest of `runtime` is resolved.
void check_sampling(const Experiment& experiment, const Task& task);

// Whether the GPU would draw every hop of a training batch, given the memory.
bool gpu_would_draw_all(const Experiment& experiment, const Task& task);

// For a gatherer whose GPU holds all rows. Returns whether the GPU is to draw every hop of a training batch.
bool place_edges(FeatureGatherer& gatherer, Backend& backend, const Experiment& experiment, const Task& task,
                 const EdgeWeighting& weighting);

}  // namespace gnntrain
