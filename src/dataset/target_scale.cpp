#include "dataset/target_scale.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "io/cell_text.h"

namespace gnntrain {
namespace {

void check_positive(const Dataset& dataset, const DataRequest& data) {
  for (NodeId node = 0; node < dataset.labels.size(); ++node) {
    if (dataset.labels[node] == kUnlabelled || dataset.targets.numbers[node] > 0) continue;
    throw DataError(
        data.use.log_place,
        fmt::format("task.label_transform is log, but the node {} has the label {}",
                    quote(dataset.ids[dataset.labelled_type][node]), dataset.targets.numbers[node]),
        "make every label positive, as by adding 1 to counts, or set task.label_transform to none");
  }
}

TargetScale fit_scale(std::span<const double> numbers, const std::vector<NodeId>& nodes, bool log) {
  TargetScale scale = {.log = log};
  const auto count = static_cast<double>(nodes.size());
  for (const NodeId node : nodes) scale.mean += scale.transformed(numbers[node]);
  scale.mean /= count;
  double squares = 0;
  for (const NodeId node : nodes) squares += std::pow(scale.transformed(numbers[node]) - scale.mean, 2);
  if (squares == 0 ||
      std::ranges::all_of(nodes, [&](NodeId node) { return numbers[node] == numbers[nodes[0]]; })) {
    spdlog::warn("every training node has the same label, {}", numbers[nodes[0]]);
  } else {
    scale.deviation = std::sqrt(squares / count);
  }
  return scale;
}

}  // namespace

void scale_targets(Dataset& dataset, const DataRequest& data) {
  Targets& targets = dataset.targets;
  const Encoding* saved = data.use.saved;
  if (saved != nullptr ? saved->scale.log : data.use.log_labels) check_positive(dataset, data);
  targets.scale =
      saved != nullptr ? saved->scale : fit_scale(targets.numbers, dataset.split.train, data.use.log_labels);
  Encoding encoding = parse_encoding(dataset.encoding, "");
  encoding.scale = targets.scale;
  dataset.encoding = encoding_json(encoding);
}

}  // namespace gnntrain
