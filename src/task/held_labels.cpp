#include "task/held_labels.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "task/example_file.h"

namespace gnntrain {

Answers answers_of(const Task& task, std::span<const NodeId> examples) {
  const Dataset& dataset = task.dataset();
  Answers answers(task);
  if (dataset.targets.kind == LabelKind::one_class) {
    for (const NodeId example : examples) answers.labels.push_back(dataset.labels[example]);
    return answers;
  }
  answers.targets.resize(examples.size() * answers.width);
  for (std::size_t row = 0; row < examples.size(); ++row)
    dataset.targets.write(examples[row], {&answers.targets[row * answers.width], answers.width});
  return answers;
}

std::vector<double> count_classes(const Dataset& dataset) {
  if (dataset.labels.empty() || dataset.targets.kind == LabelKind::number) return {};
  std::vector<double> counts(dataset.classes.size());
  for (const NodeId example : dataset.split.train) {
    if (dataset.targets.kind == LabelKind::flags) {
      for (std::size_t at = 0; at < counts.size(); ++at)
        counts[at] += dataset.targets.flags[example * counts.size() + at] == 1 ? 1 : 0;
    } else {
      ++counts[static_cast<std::size_t>(dataset.labels[example])];
    }
  }
  return counts;
}

double count_missing(const Dataset& dataset, std::size_t label) {
  return static_cast<double>(std::ranges::count_if(dataset.split.train, [&](NodeId example) {
    return dataset.targets.flags[example * dataset.classes.size() + label] == kNoFlag;
  }));
}

void add_labels(const Dataset& dataset, std::span<const NodeId> examples, Batch& batch) {
  const std::size_t width = dataset.classes.size();
  if (dataset.targets.kind == LabelKind::one_class) {
    batch.labels = batch.buffer.add<std::int32_t>(examples.size());
    std::ranges::transform(examples, batch.buffer.host(batch.labels).begin(), [&](NodeId example) {
      return std::min(dataset.labels[example], static_cast<std::int32_t>(width) - 1);
    });
    return;
  }
  batch.targets = batch.buffer.add<float>(examples.size() * width);
  for (std::size_t row = 0; row < examples.size(); ++row)
    dataset.targets.write(examples[row], batch.buffer.host(batch.targets).subspan(row * width, width));
}

double label_of(const Dataset& dataset, NodeId example) {
  const Targets& targets = dataset.targets;
  if (targets.kind != LabelKind::flags)
    return targets.kind == LabelKind::number ? targets.numbers[example] : dataset.labels[example];
  return static_cast<double>(
      XXH3_64bits(&targets.flags[example * dataset.classes.size()], dataset.classes.size()));
}

void write_labelled(const Dataset& dataset, std::vector<std::string> names,
                    FunctionRef<std::vector<std::string>(NodeId)> cells_of, ExampleFile& file) {
  const LabelKind kind = dataset.targets.kind;
  const std::size_t width = dataset.classes.size();
  for (const std::string& name : kind == LabelKind::flags ? dataset.classes : std::vector<std::string>(1))
    names.push_back(kind == LabelKind::flags ? "label:" + name : "label");
  file.start(names);
  for (const Split side : {Split::train, Split::val, Split::test}) {
    for (const NodeId example : dataset.split.on(side)) {
      std::vector<std::string> cells = cells_of(example);
      if (kind == LabelKind::one_class)
        cells.push_back(dataset.classes[static_cast<std::size_t>(dataset.labels[example])]);
      if (kind == LabelKind::number) cells.push_back(fmt::format("{}", dataset.targets.numbers[example]));
      for (std::size_t at = 0; kind == LabelKind::flags && at < width; ++at) {
        const std::uint8_t flag = dataset.targets.flags[example * width + at];
        cells.push_back(flag == kNoFlag ? "" : std::to_string(flag));
      }
      file.add(std::move(cells), side);
    }
  }
}

}  // namespace gnntrain
