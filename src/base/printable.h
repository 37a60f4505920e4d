#pragma once

#include <string>
#include <string_view>

namespace gnntrain {

// With each character that would steer a terminal spelled out, as in \u001b, which JSON and YAML read back.
// Newlines and tabs stay if `keeps_layout`.
std::string printable(std::string_view text, bool keeps_layout = true);

}  // namespace gnntrain
