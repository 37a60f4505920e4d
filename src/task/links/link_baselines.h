#pragma once

#include <cstdint>

#include "task/links/links.h"
#include "task/task.h"

namespace gnntrain {

// How far popularity and counting get on the model's own split and candidates, and what those are.
// Collective.
Baselines link_baselines(const Links& links, const LinkSettings& settings, std::uint64_t seed,
                         const Ranks& ranks);

}  // namespace gnntrain
