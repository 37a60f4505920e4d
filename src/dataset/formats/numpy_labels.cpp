#include "dataset/formats/numpy_labels.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "base/error.h"

namespace gnntrain {
namespace {

// Of shape [N], [N, 1] or [1, N]. numpy.nonzero's result is saved as the last.
bool is_list(const NpyHeader& header) {
  const std::vector<std::size_t>& shape = header.shape;
  return shape.size() == 1 || (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1));
}

bool is_label(double value, const NpyArray& array, std::size_t row) {
  if (std::isnan(value) || value < 0) return false;
  if (std::isinf(value) || value != std::floor(value)) {
    throw DataError(
        {array.name()},
        fmt::format("row {} is {}, but a class must be a whole number", row, array.element_text(row)),
        "number the classes; NaN or -1 means unlabelled; or set task.type to node_regression");
  }
  return true;
}

bool is_label(std::uint64_t value, const NpyArray& array, std::size_t /*row*/) {
  return array.header().kind != NpyKind::signed_integer || value >> 63 == 0;
}

std::string class_name(double value) { return fmt::format("{:.0f}", std::abs(value)); }  // Never "-0".
std::string class_name(std::uint64_t value) { return std::to_string(value); }

// Numbers the values as they come, then again in ascending order.
template <class T, class IsLabel>
ClassLabels number_classes(std::span<const T> values, const std::string& name, const IsLabel& has_label) {
  ClassLabels result{Array<std::int32_t>(values.size())};
  std::unordered_map<T, std::int32_t> arrivals;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (arrivals.size() == std::numeric_limits<std::int32_t>::max()) {
      throw DataError({name}, "there are too many classes", "check that these are labels, not ids");
    }
    const auto next = static_cast<std::int32_t>(arrivals.size());
    result.labels[row] = has_label(row) ? arrivals.try_emplace(values[row], next).first->second : kUnlabelled;
  }
  if (arrivals.empty()) {
    throw DataError({name}, "no node has a label", "number the classes from 0; NaN or -1 means unlabelled");
  }
  std::vector<std::int32_t> ranks(arrivals.size());
  for (const auto& [value, arrival] : std::map(arrivals.begin(), arrivals.end())) {
    ranks[static_cast<std::size_t>(arrival)] = static_cast<std::int32_t>(result.classes.size());
    result.classes.push_back(class_name(value));
  }
  for (std::int32_t& label : result.labels) {
    if (label != kUnlabelled) label = ranks[static_cast<std::size_t>(label)];
  }
  return result;
}

template <class T>
ClassLabels read_classes(const NpyArray& array) {
  const Array<T> values = array.read_all<T>();
  return number_classes<T>(values, array.name(),
                           [&](std::size_t row) { return is_label(values[row], array, row); });
}

// Gives each node to at most one side.
class SideMarker {
 public:
  SideMarker(std::span<const std::int32_t> labels, std::size_t index)
      : labels_(labels), index_(index), sides_(labels.size()) {}

  std::vector<NodeId> read(const NpyArray& array) {
    names_.push_back(array.name());
    if (array.size() == 0) return {};
    const NpyHeader& header = array.header();
    const bool boolean = header.kind == NpyKind::boolean;
    if (const std::size_t masks = count_masks(array, labels_.size()); masks > 1 && index_ < masks)
      return read_one_of(array, masks);
    if (!is_list(header) || !(header.is_integer() || boolean) ||
        (boolean && array.size() != labels_.size())) {
      throw DataError({array.name()}, "this side of the split is " + header.describe(),
                      fmt::format("save a list of node numbers, or a mask of {} booleans", labels_.size()));
    }
    const Array<std::uint64_t> values = array.read_all<std::uint64_t>();
    const bool mask = boolean || is_integer_mask(values);
    std::size_t repeats = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (mask && values[row] == 0) continue;
      if (!mark(mask ? row : values[row], array, row)) ++repeats;
    }
    if (repeats > 0) spdlog::warn("{}: {} entries repeat a node, which counts once", array.name(), repeats);
    return labelled_members();
  }

 private:
  std::vector<NodeId> read_one_of(const NpyArray& array, std::size_t masks) {
    const Array<std::uint64_t> values = array.read_all<std::uint64_t>();
    for (std::size_t node = 0; node < labels_.size(); ++node) {
      if (values[array.header().fortran_order ? index_ * labels_.size() + node : node * masks + index_] != 0)
        mark(node, array, node);
    }
    return labelled_members();
  }

  // As node numbers, three or more zeros and ones would be mostly repeats.
  bool is_integer_mask(const Array<std::uint64_t>& values) const {
    return values.size() == labels_.size() && values.size() > 2 &&
           std::all_of(values.begin(), values.end(), [](std::uint64_t value) { return value <= 1; });
  }

  // Returns false if the node is on this side already.
  bool mark(std::uint64_t node, const NpyArray& array, std::size_t row) {
    if (node >= sides_.size()) {
      throw DataError({array.name()},
                      fmt::format("row {} is {}, but the nodes are 0 to {}", row, array.element_text(row),
                                  sides_.size() - 1),
                      "number the nodes from 0, in the order of their features and labels");
    }
    if (sides_[node] == names_.size()) return false;
    if (sides_[node] != 0) {
      throw DataError(
          {array.name()},
          fmt::format("row {} names node {}, which is also in {}", row, node, names_[sides_[node] - 1U]),
          "put each node on one side of the split at most");
    }
    sides_[node] = static_cast<std::uint8_t>(names_.size());
    return true;
  }

  std::vector<NodeId> labelled_members() const {
    std::vector<NodeId> members;
    std::size_t dropped = 0;
    for (std::size_t node = 0; node < sides_.size(); ++node) {
      if (sides_[node] != names_.size()) continue;
      if (labels_[node] == kUnlabelled) {
        ++dropped;
      } else {
        members.push_back(static_cast<NodeId>(node));
      }
    }
    if (dropped > 0) spdlog::warn("{}: left out {} of its nodes for having no label", names_.back(), dropped);
    return members;
  }

  std::span<const std::int32_t> labels_;
  std::size_t index_;
  Array<std::uint8_t> sides_;  // For each node: 0, or one more than its side's index in `names_`.
  std::vector<std::string> names_;
};

}  // namespace

ClassLabels read_class_labels(const NpyArray& array) {
  const NpyHeader& header = array.header();
  if (header.is_text() || !is_list(header)) {
    throw DataError({array.name()}, "the labels are " + header.describe(),
                    "save one class number for each node");
  }
  if (array.size() > kMaxNodes) {
    throw DataError({array.name()}, fmt::format("there are {} nodes", array.size()),
                    fmt::format("use at most {}", kMaxNodes));
  }
  return header.kind == NpyKind::floating ? read_classes<double>(array) : read_classes<std::uint64_t>(array);
}

ClassLabels class_labels(std::span<const double> values, const std::string& name) {
  return number_classes(values, name, [&](std::size_t row) { return values[row] >= 0; });
}

std::size_t count_masks(const NpyArray& side, std::size_t nodes) {
  const std::vector<std::size_t>& shape = side.shape();
  return side.header().kind == NpyKind::boolean && shape.size() == 2 && shape[0] == nodes ? shape[1] : 1;
}

SplitIds read_split(const NpyArray& train, const std::optional<NpyArray>& val,
                    const std::optional<NpyArray>& test, std::span<const std::int32_t> labels,
                    std::size_t index) {
  SideMarker marker(labels, index);
  SplitIds split{marker.read(train)};
  if (split.train.empty()) {
    throw DataError({train.name()}, "the training split has no labelled node",
                    "list some, or remove the split's files to get a random split");
  }
  if (val) split.val = marker.read(*val);
  if (test) split.test = marker.read(*test);
  return split;
}

}  // namespace gnntrain
