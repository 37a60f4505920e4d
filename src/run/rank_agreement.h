#pragma once

#include <cstdint>
#include <filesystem>

#include "dataset/fingerprint.h"
#include "experiment/experiment.h"

namespace gnntrain {

// These are collective, and throw on every rank if any two differ.
void check_ranks_agree(const Ranks& ranks, const Experiment& experiment);
void check_ranks_agree(const Ranks& ranks, const Fingerprint& data);
// `state` is any number that stands for what a rank has found in the folder.
void check_ranks_agree(const Ranks& ranks, const std::filesystem::path& folder, std::uint64_t state);

}  // namespace gnntrain
