// The splits that go by the rows of the links' table, which a graph does not keep: the user's own, each
// source's latest links, and any of links that repeat.
#pragma once

#include "dataset/listed_links.h"
#include "dataset/timed/time_split.h"
#include "task/links/links.h"
#include "task/task.h"

namespace gnntrain {

// Fills the three sides of `links`, of which all that describes the relation and the split is set. Returns
// where a split by time has cut.
TimeCuts split_listed_links(const Dataset& dataset, const TaskRequest& request, Links& links);

}  // namespace gnntrain
