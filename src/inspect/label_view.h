#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace gnntrain {

// The labels of some labelled nodes, of whatever kind, as far as it takes to compare them.
class LabelView {
 public:
  LabelView(const Dataset& dataset, std::span<const NodeId> nodes);

  // How much the labels of consecutive ones differ, in all. `order` holds places in `nodes`.
  double disagreement(std::span<const std::size_t> order) const;

 private:
  bool are_ranks_ = false;
  std::vector<double> labels_;
};

}  // namespace gnntrain
