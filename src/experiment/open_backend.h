#pragma once

#include <filesystem>
#include <memory>

#include "compute/cuda_module.h"
#include "dist/ranks.h"
#include "experiment/runtime_config.h"

namespace gnntrain {

// The device that `runtime.device` names; throws ResourceError if it cannot be used. `auto` is the first GPU
// if that can be used, and otherwise the CPU, with the reason in the log.
// `chosen_in` is the saved config of a resumed run, if the device is that run's choice.
std::unique_ptr<Backend> open_backend(const RuntimeConfig& runtime, Precision precision,
                                      const Ranks& ranks = kOneRank,
                                      const std::filesystem::path& chosen_in = {});

// The same device once more, with strict matrix products and without a word in the log.
std::unique_ptr<Backend> open_strict_backend(const RuntimeConfig& runtime, const Ranks& ranks);

}  // namespace gnntrain
