#pragma once

#include <filesystem>

#include "train/experiment.h"

namespace gnntrain {

// Makes `given` go on with the run whose resolved config is at `saved`: each `auto` that can change rounding
// becomes what it was then. Throws ConfigError, naming the keys, if `given` would learn something else. The
// `data` section is compared only if `with_data`; a checkpoint's fingerprint is the better judge of it.
void continue_run(Experiment& given, const std::filesystem::path& saved, bool with_data);

}  // namespace gnntrain
