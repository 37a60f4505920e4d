#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "dataset/import.h"
#include "io/cell_text.h"
#include "task/nodes/node_task.h"

namespace gnntrain {
namespace {

void check_positive(const Dataset& dataset, const DataRequest& data, const char* noun,
                    FunctionRef<std::string(NodeId)> id_of) {
  for (NodeId node = 0; node < dataset.labels.size(); ++node) {
    if (dataset.labels[node] == kUnlabelled || dataset.targets.numbers[node] > 0) continue;
    throw DataError(
        data.use.log_place,
        fmt::format("task.label_transform is log, but the {} {} has the label {}", noun, quote(id_of(node)),
                    dataset.targets.numbers[node]),
        "make every label positive, as by adding 1 to counts, or set task.label_transform to none");
  }
}

TargetScale fit_scale(std::span<const double> numbers, const std::vector<NodeId>& nodes, const char* noun,
                      bool log) {
  TargetScale scale = {.log = log};
  const auto count = static_cast<double>(nodes.size());
  for (const NodeId node : nodes) scale.mean += scale.transformed(numbers[node]);
  scale.mean /= count;
  double squares = 0;
  for (const NodeId node : nodes) squares += std::pow(scale.transformed(numbers[node]) - scale.mean, 2);
  if (squares == 0 ||
      std::ranges::all_of(nodes, [&](NodeId node) { return numbers[node] == numbers[nodes[0]]; })) {
    spdlog::warn("every training {} has the same label, {}", noun, numbers[nodes[0]]);
  } else {
    scale.deviation = std::sqrt(squares / count);
  }
  return scale;
}

}  // namespace

SplitIds random_split(std::span<const std::int32_t> labels, const SplitConfig& shares, std::uint64_t seed,
                      FunctionRef<std::string(NodeId)> id_of, const char* noun) {
  const RandomKey stream = random_stream(seed, Purpose::split);
  SplitIds split;
  for (NodeId node = 0; node < labels.size(); ++node) {
    if (labels[node] == kUnlabelled) continue;
    const std::string id = id_of(node);
    const std::uint64_t hash = XXH3_64bits(id.data(), id.size());
    const double draw = unit_interval(random_words(stream, low_word(hash), high_word(hash))[0]);
    (draw < shares.train                ? split.train
     : draw < shares.train + shares.val ? split.val
                                        : split.test)
        .push_back(node);
  }
  if (split.train.empty() && shares.train > 0) {
    throw DataError(fmt::format("the training split is empty: a share of {} took none of the {} labelled {}s",
                                shares.train, split.val.size() + split.test.size(), noun),
                    fmt::format("raise data.split.train, or label more {}s", noun));
  }
  return split;
}

void complete_labels(Dataset& dataset, const TaskRequest& request, const char* noun,
                     FunctionRef<std::string(NodeId)> id_of) {
  const DataRequest& data = request.data;
  SplitIds& split = dataset.split;
  if (!dataset.labels.empty() && split.train.empty() && split.val.empty() && split.test.empty())
    split = random_split(dataset.labels, data.split.value_or(SplitConfig()), request.seed, id_of, noun);
  if (data.use.trains_on_all) split.move_all_to_training();
  if (data.use.saved != nullptr)
    std::erase_if(split.train,
                  [&](NodeId node) { return dataset.labels[node] >= std::ssize(dataset.classes); });
  if (dataset.targets.kind != LabelKind::number) return;

  Targets& targets = dataset.targets;
  const Encoding* saved = data.use.saved;
  if (saved != nullptr ? saved->scale.log : data.use.log_labels) check_positive(dataset, data, noun, id_of);
  targets.scale = saved != nullptr
                      ? saved->scale
                      : fit_scale(targets.numbers, dataset.split.train, noun, data.use.log_labels);
  if (saved == nullptr && data.forecast && !targets.scale.log)
    targets.scale.stops_at_zero =
        std::ranges::none_of(split.train, [&](NodeId example) { return targets.numbers[example] < 0; });
  dataset.encoding.scale = targets.scale;
}

}  // namespace gnntrain
