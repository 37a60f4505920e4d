// The edge table whose links are predicted, with the user's own split of them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "dataset/edge_table.h"
#include "dataset/split.h"

namespace gnntrain {

// The edges of `path`, `val` and `test`, one after another. `sides` gets the side of each, from its file or,
// if `reads_column`, from the column `split`; otherwise it is left empty. Every fault is a DataError.
EdgeList read_link_tables(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                          const std::string& section, Readings* readings, bool reads_column,
                          Array<Split>& sides, SharedTable& table);

// The time from which on links are held out, unless a training link is later than one of those.
std::optional<Time> start_of_held_out(std::span<const Time> times, std::span<const Split> sides);

}  // namespace gnntrain
