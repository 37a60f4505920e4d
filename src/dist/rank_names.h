// For messages that say which ranks differ, and where those run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dist/ranks.h"

namespace gnntrain {

// Collective: every rank's text, in their order.
std::vector<std::string> gather_texts(const Ranks& ranks, std::string_view own);

// Collective. Such as "rank 0 on host-a and rank 1 on host-b".
std::string name_ranks(const Ranks& ranks, std::size_t first, std::size_t second);

}  // namespace gnntrain
