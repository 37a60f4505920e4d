// The splits that come with a data set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/function_ref.h"
#include "dataset/layouts/stored_graph.h"

namespace gnntrain {

// Which of `count` stored splits to use, or nothing for a random one. Throws DataError, blaming `file`, if
// data.split.index names none of them.
std::optional<std::size_t> pick_split(const DataRequest& data, std::size_t count, const std::string& file);

// Gathers a split node by node. `stored` must have its labels, and outlive this.
class SplitBuilder {
 public:
  explicit SplitBuilder(const StoredGraph& stored) : stored_(stored), sides_(stored.labels.size()) {}

  // Throws DataError, at `place`, if the node is on another side.
  void add(NodeId node, Side side, FunctionRef<Place()> place);

  // Drops unlabelled nodes with a warning. Throws DataError if none is left for training.
  Split finish(const std::string& file) const;

 private:
  const StoredGraph& stored_;
  Array<Side> sides_;
};

}  // namespace gnntrain
