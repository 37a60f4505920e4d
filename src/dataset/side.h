#pragma once

#include <cstdint>

namespace gnntrain {

enum class Side : std::uint8_t { none, train, val, test };

}  // namespace gnntrain
