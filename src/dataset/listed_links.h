// The links as their files list them. A graph does not keep their order, their repeats or their sides.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "dataset/split.h"
#include "graph/graph.h"

namespace gnntrain {

// What a benchmark ranks the links of one side against.
struct StoredNegatives {
  // With sources, they are one list of pairs for all the links. Without, each link has as many targets.
  SharedArray<NodeId> sources;
  SharedArray<NodeId> targets;
};

struct ListedLinks {
  SharedArray<NodeId> sources;
  SharedArray<NodeId> targets;
  SharedArray<Time> times;   // Empty if they have none.
  SharedArray<Split> sides;  // Empty unless the data have a split of their own.

  // These two are a benchmark's, whose held-out links are scored just as they are listed.
  std::string metric;
  std::array<StoredNegatives, 2> negatives;  // For validation, and for the test.

  bool is_benchmark() const { return !metric.empty(); }
};

}  // namespace gnntrain
