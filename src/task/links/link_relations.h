// What a graph's relations mean for link prediction.
#pragma once

#include <span>
#include <vector>

#include "dataset/data_config.h"
#include "task/links/links.h"

namespace gnntrain {

bool has_times(const Graph& graph, std::size_t relation);

// The relation whose links are predicted. Throws ConfigError if that is unclear.
std::size_t choose_relation(const Graph& graph, const DataUse& use);

// Whether the relation, which lies within one node type, has the reverse of each of its edges.
bool is_symmetric(const Graph& graph, std::size_t relation);

// Another relation is a carrier if it joins linked pairs over twice as often as any others, or if over nine
// tenths of its edges do. Below that, hiding its edges for true links alone would give those away just as
// well. Where both have times, only the second counts, since a link sees no edge but the earlier ones.
std::vector<SupervisionEdges> find_supervision(const Graph& graph, std::size_t relation);

// The nodes of a type that are at neither end of any edge, but for those of the `ignored` relations.
TargetSet find_lone_nodes(const Graph& graph, std::size_t type, std::span<const SupervisionEdges> ignored);

}  // namespace gnntrain
