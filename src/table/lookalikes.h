#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gnntrain {

// Warns, once, if two of a column's distinct values differ only in case, spacing, a closing full stop or
// the spelling of a number. They stay apart, because only the user knows whether they are the same.
void warn_of_lookalikes(std::span<const std::string> values, std::string_view file, std::string_view column);

}  // namespace gnntrain
