#include "inspect/label_view.h"

#include <cmath>

namespace gnntrain {

LabelView::LabelView(const Dataset& dataset, std::span<const NodeId> nodes) {
  for (const NodeId node : nodes) labels_.push_back(dataset.labels[node]);
}

double LabelView::disagreement(std::span<const std::size_t> order) const {
  double sum = 0;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const double difference = labels_[order[i]] - labels_[order[i - 1]];
    sum += are_ranks_ ? std::abs(difference) : difference != 0 ? 1 : 0;
  }
  return sum;
}

}  // namespace gnntrain
