// Which of a graph's edges are links, and which are held out.
#pragma once

#include <cstdint>
#include <vector>

#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "task/links/links.h"
#include "task/task.h"

namespace gnntrain {

// What a graph's relations mean for link prediction.

// The relation whose links are predicted. Throws ConfigError if that is unclear.
std::size_t choose_relation(const Graph& graph, const DataUse& use);

// Whether the relation, which lies within one node type, has the reverse of each of its edges.
bool is_symmetric(const Graph& graph, std::size_t relation);

// Another relation is a carrier if it joins linked pairs over twice as often as any others, or if over nine
// tenths of its edges do. Below that, hiding its edges for true links alone would give those away just as
// well. Where both have times, only the second counts, since a link sees no edge but the earlier ones.
std::vector<SupervisionEdges> find_supervision(const Graph& graph, std::size_t relation);

// Returns the links, and takes out of the graph all that would give the held-out ones away; in a split by
// time, also every edge that is no earlier than they are.
//
// In a random split, a pair's side is one draw that is keyed by the seed and the text of its ids, whichever
// comes first. Throws ConfigError if the split does not fit the data, and DataError if no link is for
// training.
Links split_links(Dataset& dataset, const TaskRequest& request);

void add_training_links(const Dataset& dataset, const Links& links, TrainedOn& trained_on);

}  // namespace gnntrain
