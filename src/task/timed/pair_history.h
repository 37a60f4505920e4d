// What has passed between two of the nodes that a row names: the edges from one to the other, and the rows of
// a timed table that name both.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dataset/table_schema.h"
#include "task/timed/history.h"

namespace gnntrain {

// A way in which pairs meet. One node is the target of `relation`. The other is its source or, if that is a
// table's row, the node that the row's foreign key `onward` names.
struct Meeting {
  std::string name;
  std::size_t relation = 0;
  std::optional<std::size_t> onward;
  std::size_t target_type = 0;
  std::size_t other_type = 0;
};

// Those that have times. An added reverse would tell the same as its original, and is left out.
std::vector<Meeting> list_meetings(const TableSchema& schema, const Graph& graph);

// Any number of threads may read one at once.
class PairSums {
 public:
  PairSums(const Dataset& dataset, const Meeting& meeting, std::span<const std::size_t> measures);

  std::vector<std::string> names(std::span<const HistoryWindow> windows) const {
    return sums_.names(windows);
  }

  // As RunningSums does. Either node may be kNoNode.
  double* read(NodeId target, NodeId other, Time time, std::span<const HistoryWindow> windows, double unit,
               double* out) const;

  std::size_t bytes() const { return sums_.bytes() + held_bytes(offsets_, others_); }

 private:
  RunningSums sum_by_pair(const Dataset& dataset, const Meeting& meeting,
                          std::span<const std::size_t> measures);

  Array<std::size_t> offsets_;  // Of each target's pairs.
  Array<NodeId> others_;        // Of each pair, ascending for each target.
  RunningSums sums_;            // For each pair, and then for those that have never met.
};

}  // namespace gnntrain
