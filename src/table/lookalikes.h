#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "table/table.h"

namespace gnntrain {

// Warns, once, if two of a column's distinct values differ only in case, spacing, a closing full stop or
// the spelling of a number. They stay apart, because only the user knows whether they are the same.
void warn_of_lookalikes(std::span<const std::string> values, const Table& table, std::size_t column);

}  // namespace gnntrain
