// Weights that PyG has saved. Such a file says nothing of its data, so its tensors are taken as they lie, and
// it must hold the whole model and no more.
#pragma once

#include <filesystem>
#include <string>

#include "experiment/experiment.h"
#include "io/safetensors.h"

namespace gnntrain {

struct StateDict {
  std::string file;
  Tensors tensors;  // All are float32 and finite.
};

// Throws DataError unless it is a safetensors file of floating-point weights.
StateDict read_state_dict(const std::filesystem::path& file);

// Puts its tensors in the place of `fresh`, which are those of the experiment's model, and logs what it takes
// them to mean. Throws DataError if one is missing, is left over or has another shape.
Tensors take_state_dict(StateDict given, const Tensors& fresh, const Experiment& experiment,
                        const Task& task);

}  // namespace gnntrain
