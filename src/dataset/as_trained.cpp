#include "dataset/as_trained.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/error.h"
#include "dataset/string_index.h"
#include "io/cell_text.h"

namespace gnntrain {
namespace {

std::string describe_labels(LabelKind kind, const std::vector<std::string>& names) {
  if (kind == LabelKind::flags) return fmt::format("the 0/1 columns {}", fmt::join(names, ", "));
  return kind == LabelKind::number ? "numbers" : "classes";
}

void check_same_labels(const Dataset& dataset, const Encoding& saved) {
  const LabelKind kind = dataset.targets.kind;
  if (kind == saved.label_kind && (kind != LabelKind::flags || dataset.classes == saved.classes)) return;
  throw DataError(
      fmt::format("the labels are {}, but the model was trained on {}",
                  describe_labels(kind, dataset.classes), describe_labels(saved.label_kind, saved.classes)),
      "give the task.type and the labels of the training run, in the same order");
}

}  // namespace

void check_as_trained(const Encoding& found, const Encoding& saved, const std::string& file) {
  if (found.relations != saved.relations || found.types.size() != saved.types.size()) {
    const auto listed = [](const Encoding& encoding) {
      return encoding.relations.empty()
                 ? "one type of node and edge"
                 : fmt::format("{} node types and the edge types {}", encoding.types.size(),
                               fmt::join(encoding.relations, ", "));
    };
    throw DataError(
        {file}, fmt::format("the data has {}, but the model was trained on {}", listed(found), listed(saved)),
        "give the types of the training run, in the same order and with the same data.undirected");
  }
  for (const TypeEncoding& type : found.types) {
    const TypeEncoding& trained = saved.type(type.name);
    if (type.width() == trained.width() && type.dense_width() == trained.dense_width()) continue;
    throw DataError({file},
                    fmt::format("each {} has {} inputs, but the model was trained on {}", type.name,
                                type.width(), trained.width()),
                    "give the data in the form that it had in training");
  }
}

void use_trained_classes(Dataset& dataset, const Encoding& saved) {
  if (!dataset.labels.empty()) check_same_labels(dataset, saved);
  dataset.targets.kind = saved.label_kind;
  if (saved.label_kind != LabelKind::one_class) {
    dataset.classes = saved.classes;
    return;
  }
  StringIndex trained;
  for (const std::string& name : saved.classes) trained.add(name);
  std::vector<std::int32_t> outputs;
  for (const std::string& name : std::exchange(dataset.classes, saved.classes))
    outputs.push_back(static_cast<std::int32_t>(trained.add(name)));
  auto labels = Array<std::int32_t>::copy_of(dataset.labels);
  for (std::int32_t& label : labels) {
    if (label != kUnlabelled) label = outputs[static_cast<std::size_t>(label)];
  }
  if (trained.size() > saved.classes.size()) warn_of_new_class(trained[saved.classes.size()]);

  dataset.labels = std::move(labels);
}

void warn_of_new_class(std::string_view name) {
  spdlog::warn(
      "the model does not have the class {}; an example of such a class counts as wrong, and leaves no "
      "finite loss",
      quote(name));
}

}  // namespace gnntrain
