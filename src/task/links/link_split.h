// Which of a graph's edges are links, and which are held out.
#pragma once

#include "dataset/dataset.h"
#include "task/links/links.h"
#include "task/task.h"

namespace gnntrain {

// Returns the links, and takes out of the graph all that would give the held-out ones away; in a split by
// time, also every edge that is no earlier than they are.
//
// In a random split, a pair's side is one draw that is keyed by the seed and the text of its ids, whichever
// comes first. Throws ConfigError if the split does not fit the data, and DataError if no link is for
// training.
Links split_links(Dataset& dataset, const TaskRequest& request);

}  // namespace gnntrain
