#pragma once

#include <cstdint>
#include <filesystem>

#include "train/experiment.h"
#include "train/fingerprint.h"

namespace gnntrain {

// These are collective, and throw on every rank if any two differ.
void check_ranks_agree(const Experiment& experiment);
void check_ranks_agree(const Fingerprint& data);
// `state` is any number that stands for what a rank has found in the folder.
void check_ranks_agree(const std::filesystem::path& folder, std::uint64_t state);

}  // namespace gnntrain
