#pragma once

#include <cstdint>

namespace gnntrain {

enum class Split : std::uint8_t { none, train, val, test };

}  // namespace gnntrain
