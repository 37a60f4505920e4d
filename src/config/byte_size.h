#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gnntrain {

// As a config spells a size: 4096, 512KB or 2GB.
std::optional<std::uint64_t> parse_bytes(std::string_view text);
std::string print_bytes(std::uint64_t bytes);

}  // namespace gnntrain
