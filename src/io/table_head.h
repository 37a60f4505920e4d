#pragma once

#include <memory>

#include "io/table.h"

namespace gnntrain {

// The first blocks of `table`, up to the one that completes `rows` rows.
std::unique_ptr<Table> head_of(std::shared_ptr<const Table> table, std::size_t rows);

}  // namespace gnntrain
