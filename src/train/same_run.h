#pragma once

#include <filesystem>

#include "train/experiment.h"
#include "train/fingerprint.h"

namespace gnntrain {

// Makes `given` go on with the run whose resolved config is at `saved`: each `auto` that can change the
// result becomes what it was then. Throws ConfigError, naming the keys, if `given` would learn something
// else. The `data` section is compared only if `with_data`; a fingerprint is the better judge of it. Returns
// whether the run needed migrating.
bool continue_run(Experiment& given, const std::filesystem::path& saved, bool with_data);

// Throws a DataError that names the parts which differ. `since` is "the checkpoint", or the like.
void check_same_data(const Fingerprint& before, const Fingerprint& now, const std::filesystem::path& folder,
                     const char* since);

}  // namespace gnntrain
