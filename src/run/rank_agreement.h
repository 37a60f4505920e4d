#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "dataset/fingerprint.h"
#include "experiment/experiment.h"
#include "run/saved_run.h"

namespace gnntrain {

// These are collective, and throw on every rank if any two differ.
// `options` are those of the command line that change what a rank does, with their values.
void check_ranks_agree(const Ranks& ranks, const Experiment& experiment,
                       std::map<std::string, std::string> options = {});
void check_ranks_agree(const Ranks& ranks, const Fingerprint& data);
// `model` is null on a rank that has read none.
void check_ranks_agree(const Ranks& ranks, const TrainedModel* model);
// `state` is any number that stands for what a rank has found in the folder.
void check_ranks_agree(const Ranks& ranks, const std::filesystem::path& folder, std::uint64_t state);

}  // namespace gnntrain
