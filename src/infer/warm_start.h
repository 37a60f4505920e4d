// The weights that a run starts from, in the place of random ones: another run's, or a file from PyG.
#pragma once

#include <filesystem>
#include <variant>
#include <vector>

#include "infer/state_dict.h"
#include "run/saved_run.h"

namespace gnntrain {

// What --warm-start names. A run's model.safetensors stands for its folder, which says what the weights mean.
std::filesystem::path warm_start_source(const std::filesystem::path& given);

struct WarmStart {
  std::variant<TrainedModel, StateDict> weights;
  RunRecord record;  // What they were trained on, as far as is known.
};

// Warns if that is not known. Throws DataError unless `source` is a finished run or a state dict.
WarmStart read_warm_start(const std::filesystem::path& source);

// The flat buffer of a Learner's weights. `experiment` has been resolved.
std::vector<float> warm_start_weights(WarmStart start, const Experiment& experiment, const Task& task);

}  // namespace gnntrain
