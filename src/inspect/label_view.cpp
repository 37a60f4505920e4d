#include "inspect/label_view.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace gnntrain {

LabelView::LabelView(const Dataset& dataset, std::span<const NodeId> nodes) {
  const Targets& targets = dataset.targets;
  if (targets.kind == LabelKind::one_class) {
    for (const NodeId node : nodes) labels_.push_back(dataset.labels[node]);
  } else if (targets.kind == LabelKind::flags) {
    // Each set of labels counts as a class.
    const std::size_t width = dataset.classes.size();
    std::map<std::string, double> sets;
    for (const NodeId node : nodes) {
      const std::span<const std::uint8_t> row = targets.flags.subspan(node * width, width);
      labels_.push_back(
          sets.try_emplace({row.begin(), row.end()}, static_cast<double>(sets.size())).first->second);
    }
  } else {
    are_ranks_ = true;
    std::vector<double> sorted;
    for (const NodeId node : nodes) sorted.push_back(targets.numbers[node]);
    std::ranges::sort(sorted);
    for (const NodeId node : nodes)
      labels_.push_back(
          static_cast<double>(std::ranges::lower_bound(sorted, targets.numbers[node]) - sorted.begin()));
  }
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
