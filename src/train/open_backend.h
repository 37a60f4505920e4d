#pragma once

#include <filesystem>
#include <memory>

#include "train/experiment.h"

namespace gnntrain {

// The device that `runtime.device` names; throws ResourceError if it cannot be used. `auto` is the first GPU
// if that can be used, and otherwise the CPU, with the reason in the log.
std::unique_ptr<Backend> open_backend(const Experiment& experiment);

// The device that the run with this saved config chose, for a resume that names none.
std::unique_ptr<Backend> reopen_backend(const Experiment& experiment, const std::filesystem::path& saved);

// The same device once more, with strict matrix products and without a word in the log.
std::unique_ptr<Backend> open_strict_backend(Experiment experiment);

}  // namespace gnntrain
