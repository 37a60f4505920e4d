// Gives nodes and edges their times, and puts the nodes in order of those.
#pragma once

#include <span>
#include <vector>

#include "dataset/timed/as_of.h"

namespace gnntrain {

// For each type, the time of each node as its table numbers them; empty if all are always there. The tables'
// times must have one unit. Throws ConfigError or DataError.
std::vector<Array<Time>> find_node_times(const GraphTables& tables, const StoredGraph& stored);

// One type's nodes in order of time. Both lists are empty if they are so already.
struct NodeOrder {
  std::vector<NodeId> rows;    // For each new number, the old.
  std::vector<NodeId> places;  // For each old number, the new.

  // The first `listed` nodes are a table's, and keep its order within a time. The others go by their ids.
  NodeOrder(std::span<const Time> times, std::size_t listed, const StringIndex& ids);

  NodeId operator[](NodeId node) const { return places.empty() || node == kNoNode ? node : places[node]; }

  template <class T>
  Array<T> of(std::span<const T> values) const {
    if (rows.empty() || values.empty()) return Array<T>::copy_of(values);
    const std::size_t width = values.size() / rows.size();
    Array<T> ordered(values.size());
    for (std::size_t node = 0; node < rows.size(); ++node)
      std::copy_n(&values[rows[node] * width], width, &ordered[node * width]);
    return ordered;
  }
};

// Takes the tables' edges, whose ends are numbered as the times of `timed` are, and reads their features.
RelationLists timed_relations(const DataRequest& data, GraphTables& tables, const TimedData& timed,
                              Readings& readings);

}  // namespace gnntrain
