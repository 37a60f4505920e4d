// The builder for edges that do not fit in memory. It reads each list once, in order, and writes the graph in
// order, so no access to the disk is a random one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "graph/builder.h"
#include "io/spill.h"

namespace gnntrain {

// Every bit of what `build_graph` gives in memory, in mapped scratch files. `values` has the lists that
// `ends` read from, or is empty if they have neither weights, times nor ids.
Graph build_spilled_graph(const std::vector<NodeType>& types, const std::vector<Relation>& relations,
                          std::span<const EdgeSource* const> ends, std::span<const EdgeList> values,
                          const SpillRoom& room);

// `value_of(id)` for each of `ids`. It is called in ascending order, once for each distinct id, so it may
// read a table on the disk.
Array<std::uint64_t> look_up_in_order(std::span<const std::uint64_t> ids,
                                      FunctionRef<std::uint64_t(std::uint64_t)> value_of,
                                      const SpillRoom& room);

}  // namespace gnntrain
