// A class, several labels or a number for each of many graphs.
#pragma once

#include "task/task.h"

namespace gnntrain {

// On data whose labels, classes and split are made.
std::unique_ptr<Task> make_graph_task(const TaskRequest& request, Dataset dataset);

// The nodes and the edges of one graph, over all types.
struct GraphSize {
  std::size_t nodes = 0;
  std::size_t edges = 0;
};
GraphSize size_of_graph(const Dataset& dataset, NodeId graph);

// What `check` says of whole graphs.
void survey_graph_sizes(const Dataset& dataset, Survey& survey);
Leaks find_graph_leaks(const Dataset& dataset);

}  // namespace gnntrain
