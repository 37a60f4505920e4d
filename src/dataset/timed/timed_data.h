// What a data set has beside its graph where the examples have times.
//
// Nodes are then numbered in order of time, and an edge has the later of its own time and its source's. So
// nothing about the past, not even a node's number, depends on what comes after it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/array.h"
#include "encode/node_ids.h"
#include "graph/features.h"
#include "graph/graph.h"
#include "table/time_span.h"

namespace gnntrain {

inline constexpr NodeId kNoNode = UINT32_MAX;

// A data set's labels and split are of these, and not of nodes.
struct TimedExamples {
  std::vector<std::size_t> types;          // Of the nodes that each names, one for each role.
  std::vector<SharedArray<NodeId>> nodes;  // [role][example]; kNoNode for one that it cannot see.
  SharedArray<Time> times;
  NodeIds ids;
  std::vector<NodeIds> names;  // For each role of a table of rows, the cells that name its nodes.
  NodeFeatures features;
};

// The rows that a forecast's labels come from, for each of its nodes in order of time.
struct Events {
  std::size_t owner_type = 0;
  std::size_t item_type = 0;
  SharedArray<std::uint64_t> offsets;
  SharedArray<Time> times;
  SharedArray<std::uint8_t> counts;  // Whether each meets `where`.
  SharedArray<double> numbers;       // At most one of these two is set. NaN and kNoNode are gaps.
  SharedArray<NodeId> items;
  // Over all rows, also those that name no node. The times are multiples of `grain` apart.
  Time first = 0;
  Time last = 0;
  Time grain = 1;

  // The first time that the rows do not cover.
  Time end() const { return later_by(last, grain); }

  // Of the owner's first row at or after `time`.
  std::size_t place_of(NodeId owner, Time time) const {
    return static_cast<std::size_t>(
        std::lower_bound(times.data() + offsets[owner], times.data() + offsets[owner + 1], time) -
        times.data());
  }
};

struct TimedData {
  // For each type, empty if all of its nodes are always there. One that only edges name has the time of the
  // first.
  std::vector<SharedArray<Time>> node_times;
  TimedExamples examples;
  Events events;
  Time held_out_from = kNever;  // If no example of training is later than one that is held out.

  Time time_of(std::size_t type, NodeId node) const {
    return node_times[type].empty() ? kAlways : node_times[type][node];
  }
};

}  // namespace gnntrain
