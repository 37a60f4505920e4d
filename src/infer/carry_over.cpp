#include "infer/carry_over.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "compute/cpu/cpu_backend.h"
#include "table/string_index.h"

namespace gnntrain {
namespace {

using AxisKeys = std::vector<std::string>;
using Shapes = std::map<std::string, std::vector<std::size_t>>;
constexpr std::uint32_t kNew = StringIndex::kAbsent;

// One of the data's dimensions, such as a type's inputs.
struct Dimension {
  std::string what;
  ModelShape longer;  // The model's shape, if this dimension had one more place.
  std::size_t old_length = 0;
  std::vector<std::uint32_t> old_places;  // For each place, where it was, or kNew.
  bool is_nodes = false;
};

Dimension match(std::string what, ModelShape longer, const AxisKeys& old_keys, const AxisKeys& keys) {
  Dimension dimension = {std::move(what), std::move(longer), old_keys.size()};
  StringIndex index;
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < old_keys.size(); ++place) {
    if (index.add(old_keys[place]) == places.size()) places.push_back(place);
  }
  for (const std::string& key : keys) {
    const std::size_t place = dimension.old_places.size();
    const std::uint32_t found = index.find(key);
    const bool has_stayed = place < old_keys.size() && old_keys[place] == key;
    dimension.old_places.push_back(has_stayed      ? static_cast<std::uint32_t>(place)
                                   : found == kNew ? kNew
                                                   : places[found]);
  }
  return dimension;
}

AxisKeys input_keys(const TypeEncoding& type) {
  if (type.components > 0) {
    AxisKeys keys;
    for (std::size_t index = 0; index < type.components; ++index)
      keys.push_back(fmt::format("{} {}", type.components_hash, index));
    for (std::size_t index = 0; index < type.embedding; ++index)
      keys.push_back(fmt::format("learned {}", index));
    return keys;
  }
  AxisKeys keys(type.width());
  for (std::size_t index = 0; index < type.embedding; ++index)
    keys[type.dense_width() + index] = fmt::format("learned {}", index);
  for (const auto& [recipe, first, width, sparse] : type.parts) {
    for (std::size_t index = 0; index < width; ++index) {
      const bool is_flag = recipe.kind == PartKind::flags;
      const std::string column = recipe.columns.empty() ? "" : recipe.columns[is_flag ? index : 0];
      keys[first + index] = recipe.values.empty()
                                ? fmt::format("{}\n{} of {}", column, is_flag ? 0 : index, recipe.buckets)
                                : fmt::format("{}\n={}", column, recipe.values[index]);
    }
  }
  return keys;
}

AxisKeys history_names(const Encoding& encoding, const std::string& type) {
  return encoding.time && encoding.time->histories.contains(type) ? encoding.time->histories.at(type).names
                                                                  : AxisKeys();
}

AxisKeys node_keys(const TypeEncoding& type) {
  AxisKeys keys;
  for (NodeId node = 0; node < type.nodes; ++node) keys.push_back(type.ids[node]);
  return keys;
}

// The numbers and the words' values of the examples' own columns. Where they are as they were, nothing needs
// matching.
void match_own(const TypeEncoding& old, const TypeEncoding& now, const ModelShape& shape,
               std::vector<Dimension>& dimensions) {
  const auto fields_of = [](const TypeEncoding& rows) {
    AxisKeys names;
    for (const PartEncoding& part : rows.parts) {
      if (part.sparse) names.push_back(part.recipe.columns[0]);
    }
    return names;
  };
  if (fields_of(old) != fields_of(now)) {
    throw DataError(
        fmt::format("the model was trained on the categories and sets [{}], but these rows have [{}]",
                    fmt::join(fields_of(old), ", "), fmt::join(fields_of(now), ", ")),
        "list them as that run's config.yaml does, in the same order");
  }
  const auto is_alike = [](const PartEncoding& a, const PartEncoding& b) {
    return a.width == b.width && a.recipe.columns == b.recipe.columns && a.recipe.values == b.recipe.values;
  };
  if (std::ranges::equal(old.parts, now.parts, is_alike)) return;
  const AxisKeys old_keys = input_keys(old);
  const AxisKeys keys = input_keys(now);
  const auto old_words = old_keys.begin() + static_cast<std::ptrdiff_t>(old.dense_width());
  const auto words = keys.begin() + static_cast<std::ptrdiff_t>(now.dense_width());
  ModelShape longer = shape;
  ++longer.own.sparse_width;
  if (words != keys.end())
    dimensions.push_back(
        match("values of categories", longer, {old_words, old_keys.end()}, {words, keys.end()}));
  longer = shape;
  ++longer.own.dense_width;
  if (words != keys.begin())
    dimensions.push_back(
        match("columns of numbers", longer, {old_keys.begin(), old_words}, {keys.begin(), words}));
}

// Their ages come first.
void match_edges(const Encoding& old, const Encoding& now, const ModelShape& shape,
                 std::vector<Dimension>& dimensions) {
  for (std::size_t index = 0; index < shape.edges.size(); ++index) {
    const std::string& name = shape.relations[index].name;
    const TypeEncoding* before = old.edges_of(name);
    const TypeEncoding* edges = now.edges_of(name);
    if (before == nullptr || edges == nullptr) continue;
    const auto keys_of = [&](const TypeEncoding& type) {
      AxisKeys keys = input_keys(type);
      keys.insert(keys.begin(), shape.edges[index].width() - edges->width(), "age");
      return keys;
    };
    ModelShape longer = shape;
    ++longer.edges[index].dense_width;
    dimensions.push_back(match("features of each " + name, longer, keys_of(*before), keys_of(*edges)));
  }
}

std::vector<Dimension> match_dimensions(const Encoding& old, const Encoding& now, const ModelConfig& config,
                                        const ModelShape& shape) {
  ModelShape longer = shape;
  ++longer.outputs;
  std::vector<Dimension> dimensions = {match("classes", longer, old.classes, now.classes)};
  if (!old.relations.empty() && !now.relations.empty()) {
    longer = shape;
    longer.relations.push_back(shape.relations.back());
    dimensions.push_back(match("edge types", longer, old.relations, now.relations));
  }
  if (old.own && now.own) match_own(*old.own, *now.own, shape, dimensions);
  if (!config.has_graph) return dimensions;
  match_edges(old, now, shape, dimensions);
  for (std::size_t index = 0; index < now.types.size(); ++index) {
    const TypeEncoding& type = now.types[index];
    const auto before = std::ranges::find(old.types, type.name, &TypeEncoding::name);
    if (before == old.types.end()) continue;
    const std::string of_type = type.name.empty() ? "" : " of type " + type.name;
    longer = shape;
    ++longer.inputs[index].dense_width;
    dimensions.push_back(match("inputs" + of_type, longer, input_keys(*before), input_keys(type)));
    if (const AxisKeys names = history_names(now, type.name); !names.empty()) {
      longer = shape;
      ++longer.inputs[index].history_width;
      dimensions.push_back(
          match("figures of history" + of_type, longer, history_names(old, type.name), names));
    }
    if (type.embedding == 0) continue;
    longer = shape;
    ++longer.inputs[index].nodes;
    dimensions.push_back(match("nodes" + of_type, longer, node_keys(*before), node_keys(type)));
    dimensions.back().is_nodes = true;
  }
  return dimensions;
}

Shapes shapes_of(const ModelConfig& config, const ModelShape& shape) {
  const std::unique_ptr<Backend> backend = make_cpu_backend();
  Parameters parameters(*backend);

  inference_ops(config, shape, *backend, parameters);
  return parameters.shapes();
}

struct Axis {
  const Dimension* dimension = nullptr;  // Null if the axis does not depend on the data.
  std::size_t repeats = 1;               // Of the dimension, as the classes are for each head.

  std::size_t old_place(std::size_t place) const {
    if (dimension == nullptr) return place;
    const std::size_t length = dimension->old_places.size();
    const std::size_t was = dimension->old_places[place % length];
    return was == kNew ? kNew : place / length * dimension->old_length + was;
  }
};

using Axes = std::vector<Axis>;

// An axis belongs to a dimension if it grows with it. So no layer has to say what its axes mean.
std::map<std::string, Axes> find_axes(const Tensors& fresh, const ModelConfig& config,
                                      std::span<const Dimension> dimensions) {
  std::map<std::string, Axes> found;
  for (const auto& [name, tensor] : fresh) found[name].resize(tensor.shape.size());
  for (const Dimension& dimension : dimensions) {
    for (const auto& [name, shape] : shapes_of(config, dimension.longer)) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == fresh.at(name).shape[axis]) continue;
        const std::size_t repeats = shape[axis] - fresh.at(name).shape[axis];
        require(shape[axis] == repeats * (dimension.old_places.size() + 1),
                "an axis is not as long as its dimension");
        found[name][axis] = {&dimension, repeats};
      }
    }
  }
  return found;
}

bool fits(const Tensor& old, const Tensor& tensor, const Axes& axes) {
  if (old.values.index() != tensor.values.index() || old.shape.size() != axes.size()) return false;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const auto [dimension, repeats] = axes[axis];
    if (old.shape[axis] != (dimension != nullptr ? repeats * dimension->old_length : tensor.shape[axis]))
      return false;
  }
  return true;
}

void copy_matched(const Tensor& old, Tensor& tensor, const Axes& axes, std::size_t axis = 0,
                  std::size_t from = 0, std::size_t to = 0) {
  if (axis == axes.size()) {
    std::get<std::vector<float>>(tensor.values)[to] = std::get<std::vector<float>>(old.values)[from];
    return;
  }
  for (std::size_t place = 0; place < tensor.shape[axis]; ++place) {
    const std::size_t was = axes[axis].old_place(place);
    if (was != kNew)
      copy_matched(old, tensor, axes, axis + 1, from * old.shape[axis] + was,
                   to * tensor.shape[axis] + place);
  }
}

void fill_with_mean_row(const Tensor& old, Tensor& tensor) {
  const std::size_t width = tensor.shape[1];
  const auto& learned = std::get<std::vector<float>>(old.values);
  std::vector<double> sums(width);
  for (std::size_t at = 0; at < learned.size(); ++at) sums[at % width] += learned[at];
  auto& values = std::get<std::vector<float>>(tensor.values);
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = static_cast<float>(sums[at % width] / static_cast<double>(old.shape[0]));
}

void report_new_places(std::span<const Dimension> dimensions, CarryFor purpose) {
  for (const Dimension& dimension : dimensions) {
    const auto added = std::ranges::count(dimension.old_places, kNew);
    if (added == 0) continue;
    if (purpose == CarryFor::prediction) {
      spdlog::warn("{} of the {} {} were not in training, and get the mean of the learned vectors", added,
                   dimension.old_places.size(), dimension.what);
    } else {
      spdlog::info("warm start: {} of the {} {} are new", added, dimension.old_places.size(), dimension.what);
    }
  }
}

}  // namespace

Tensors carry_over(const TrainedModel& trained, Tensors fresh, const ModelConfig& config, const Task& task,
                   CarryFor purpose) {
  const std::vector<Dimension> dimensions =
      match_dimensions(trained.encoding, task.dataset().encoding, config, task.shape());
  const std::map<std::string, Axes> all_axes = find_axes(fresh, config, dimensions);
  const char* fix = "use the model settings of that run, which are in its config.yaml";
  std::vector<std::string> missing;
  for (auto& [name, tensor] : fresh) {
    const auto old = trained.weights.find(name);
    if (old == trained.weights.end()) {
      missing.push_back(name);
      continue;
    }
    const Axes& axes = all_axes.at(name);
    if (!fits(old->second, tensor, axes)) {
      throw DataError({trained.file},
                      fmt::format("{} has the shape [{}] here, but [{}] in this model", name,
                                  fmt::join(old->second.shape, ", "), fmt::join(tensor.shape, ", ")),
                      fix);
    }
    if (!std::holds_alternative<std::vector<float>>(tensor.values)) continue;
    if (purpose == CarryFor::prediction && axes.size() == 2 && axes[0].dimension != nullptr &&
        axes[0].dimension->is_nodes)
      fill_with_mean_row(old->second, tensor);
    copy_matched(old->second, tensor, axes);
  }
  if (missing.size() == fresh.size() || (purpose == CarryFor::prediction && !missing.empty())) {
    throw DataError({trained.file},
                    fmt::format("these are another model's weights: there is no {}", missing.front()), fix);
  }
  if (!missing.empty())
    spdlog::warn("warm start: {} has no {}, which start afresh", trained.file, fmt::join(missing, ", "));
  if (purpose == CarryFor::prediction && fresh.size() < trained.weights.size()) {
    throw DataError({trained.file}, "these are the weights of a model with more layers or parts", fix);
  }
  report_new_places(dimensions, purpose);
  return fresh;
}

}  // namespace gnntrain
