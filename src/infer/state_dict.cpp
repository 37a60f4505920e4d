#include "infer/state_dict.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>

#include "config/config.h"
#include "io/file.h"
#include "nn/layers/layer.h"

namespace gnntrain {
namespace {

using TensorNames = std::vector<std::string>;

// "a, b, c and 4 more"
std::string first_few(const std::vector<std::string>& words, std::size_t most = 4) {
  const std::span<const std::string> shown(words.data(), std::min(most, words.size()));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     words.size() > most ? fmt::format(" and {} more", words.size() - most) : "");
}

// torch.save writes a zip archive, and once wrote a bare pickle.
void refuse_pickle(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  const std::string_view bytes = mapped.text();
  const bool has_header = bytes.size() > 8 && bytes[8] == '{';
  if (has_header || !(bytes.starts_with("PK\x03\x04") || bytes.starts_with('\x80'))) return;
  throw DataError({file.string()}, "this is not a safetensors file, and looks like one of torch.save",
                  fmt::format("convert it in Python: safetensors.torch.save_file({{name: tensor.contiguous()."
                              "clone() for name, tensor in torch.load('{}', map_location='cpu').items()}}, "
                              "'weights.safetensors')",
                              file.string()));
}

template <class Number>
std::vector<float> finite_floats(const std::vector<Number>& values, const std::string& name,
                                 const std::string& file) {
  if constexpr (std::is_integral_v<Number>) {
    throw DataError({file}, fmt::format("{} holds whole numbers, and so is no weight", name),
                    "save model.state_dict() alone, and before any quantization");
  } else {
    if (std::ranges::all_of(
            values, [](Number value) { return std::abs(value) <= std::numeric_limits<float>::max(); }))
      return {values.begin(), values.end()};
    throw DataError({file}, fmt::format("{} holds a value that is not a finite float32", name),
                    "save the weights of an epoch before the training diverged");
  }
}

bool has_name_starting(const Tensors& tensors, const std::string& start) {
  const auto next = tensors.lower_bound(start);
  return next != tensors.end() && next->first.starts_with(start);
}

// The first tensor whose name starts and ends so, or null.
const Tensor* tensor_like(const Tensors& tensors, std::string_view start, std::string_view end) {
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(start) && name.ends_with(end)) return &tensor;
  }
  return nullptr;
}

// DistributedDataParallel, torch.compile and Lightning each put a word before every name.
void drop_wrappers(Tensors& tensors, const Tensors& fresh) {
  while (true) {
    const std::string& first = tensors.begin()->first;
    const std::string word = first.substr(0, first.find('.') + 1);
    if (has_name_starting(fresh, word) || !tensors.rbegin()->first.starts_with(word) ||
        (word != "module." && word != "_orig_mod." && word != "model."))
      return;
    Tensors bare;
    for (auto& [name, tensor] : tensors) bare[name.substr(word.size())] = std::move(tensor);
    tensors = std::move(bare);
  }
}

// PyG's BatchNorm keeps a torch.nn.BatchNorm1d as its `module`, and computes the same.
void wrap_batch_norms(Tensors& tensors, const Tensors& fresh) {
  constexpr std::string_view kInner = ".module.";
  for (const std::string& name : std::views::keys(fresh)) {
    const std::size_t at = name.rfind(kInner);
    if (at == std::string::npos || tensors.contains(name)) continue;
    const std::string norm = name.substr(0, at + 1);
    // A LayerNorm has a weight and a bias too.
    if (!tensors.contains(norm + "running_mean") && !tensors.contains(norm + "module.running_mean")) continue;
    if (auto bare = tensors.extract(norm + name.substr(at + kInner.size())))
      tensors[name] = std::move(bare.mapped());
  }
}

// PyG's LightGCN saves the share of each layer, and has one table: the users, and then the items.
void take_apart_lightgcn(StateDict& given, const ModelConfig& model, const ModelShape& shape) {
  if (const auto alpha = given.tensors.extract("alpha")) {
    const auto& shares = std::get<std::vector<float>>(alpha.mapped().values);
    if (shares.size() != model.layers + 1)
      throw DataError({given.file},
                      fmt::format("alpha has {} shares, one for the vectors and one for each layer, but "
                                  "model.layers is {}",
                                  shares.size(), model.layers),
                      "set model.layers to the num_layers of PyG's LightGCN");
    // As much as bfloat16 rounds.
    const auto is_equal = [&](float share) {
      return std::abs(share * static_cast<float>(shares.size()) - 1) <= 1.0F / 256;
    };
    if (!std::ranges::all_of(shares, is_equal))
      throw DataError({given.file},
                      "alpha gives the layers other shares than lightgcn, which takes their mean",
                      "train PyG's LightGCN with its default alpha");
  }
  const auto table = given.tensors.find("embedding.weight");
  if (table == given.tensors.end() || table->second.shape.size() != 2 || shape.inputs.size() != 2 ||
      shape.vector_types.size() != 2 || shape.vector_types[0] == shape.vector_types[1])
    return;
  const std::size_t rows = table->second.shape[0];
  const std::size_t width = table->second.shape[1];
  const InputShape& sources = shape.inputs[shape.vector_types[0]];
  const InputShape& targets = shape.inputs[shape.vector_types[1]];
  if (rows != sources.nodes + targets.nodes)
    throw DataError(
        {given.file},
        fmt::format("embedding.weight has {} rows, but the data have {} nodes of type {} and {} of type {}",
                    rows, sources.nodes, sources.name, targets.nodes, targets.name),
        "give each type a table that lists all of its nodes, in the order of those rows");
  const auto values = std::get<std::vector<float>>(std::move(table->second.values));
  given.tensors.erase(table);
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(sources.nodes * width);
  given.tensors["embeddings." + sources.name + ".weight"] = {{sources.nodes, width},
                                                             std::vector(values.begin(), middle)};
  given.tensors["embeddings." + targets.name + ".weight"] = {{targets.nodes, width},
                                                             std::vector(middle, values.end())};
  spdlog::info(
      "warm start: embedding.weight is taken to list the nodes of type {}, and then those of type {}",
      sources.name, targets.name);
}

// A HeteroConv has a layer for every edge type, where this model leaves out those that cannot reach its
// outputs.
void drop_unreachable_parts(Tensors& tensors, const Tensors& fresh, const ModelConfig& model,
                            const ModelShape& shape) {
  std::size_t dropped = 0;
  const auto drop = [&](const std::string& start) {
    dropped += std::erase_if(tensors, [&](const auto& entry) { return entry.first.starts_with(start); });
  };
  const auto is_left_out = [&](const std::string& group, const std::string& member) {
    return has_name_starting(fresh, group) && !has_name_starting(fresh, group + member + '.');
  };
  const auto drop_if_left_out = [&](const std::string& group, const std::string& member) {
    if (is_left_out(group, member)) drop(group + member + '.');
  };
  for (std::size_t layer = 0; layer <= model.layers; ++layer) {
    for (const Relation& relation : shape.relations)
      drop_if_left_out(fmt::format("convs.{}.convs.", layer),
                       fmt::format("<{}___{}___{}>", shape.inputs[relation.source_type].name, relation.name,
                                   shape.inputs[relation.target_type].name));
    for (const InputShape& type : shape.inputs) {
      drop_if_left_out(fmt::format("convs.{}.roots.", layer), type.name);
      if (shape.inputs.size() > 1) drop_if_left_out(fmt::format("norms.{}.", layer), type.name);
    }
  }
  for (const InputShape& type : shape.inputs) {
    if (!is_left_out("encoders.", type.name)) continue;
    drop("encoders." + type.name + '.');
    drop("embeddings." + type.name + '.');
  }
  if (dropped > 0)
    spdlog::info("warm start: {} of the file's tensors cannot affect the predictions, and are left out",
                 dropped);
}

// The keys of `model` that the names and shapes give away, with their values.
std::map<std::string, std::string> settings_in(const Tensors& tensors, const ModelConfig& model) {
  // Earlier ones rule out later ones.
  constexpr std::array<std::pair<const char*, const char*>, 6> kMarks = {{{".att_src", "gat"},
                                                                          {".att", "gatv2"},
                                                                          {".eps", "gin"},
                                                                          {".root", "rgcn"},
                                                                          {".lin_r.weight", "sage"},
                                                                          {".lin.weight", "gcn"}}};
  const auto mark = std::ranges::find_if(
      kMarks, [&](const auto& each) { return tensor_like(tensors, "convs.0.", each.first) != nullptr; });
  if (model.type == ModelType::wide_deep || (mark == kMarks.end() && !tensors.contains("lins.0.weight")))
    return {};
  const std::string type = mark == kMarks.end() ? "mlp" : mark->second;
  const auto layer = [&](std::size_t index) {
    return fmt::format("{}.{}.", type == "mlp" ? "lins" : "convs", index);
  };
  std::size_t layers = 1;
  while (has_name_starting(tensors, layer(layers))) ++layers;

  std::map<std::string, std::string> settings = {{"type", type}, {"layers", std::to_string(layers)}};
  const auto set_to_length = [&](const char* key, const Tensor* tensor, std::size_t axis) {
    if (tensor != nullptr && axis < tensor->shape.size()) settings[key] = std::to_string(tensor->shape[axis]);
  };
  if (layers > 1)
    set_to_length("hidden", tensor_like(tensors, layer(0), type == "gin" ? "0.bias" : "bias"), 0);
  if (type.starts_with("gat")) {
    if (layers > 1) set_to_length("heads", tensor_like(tensors, layer(0), mark->first), 1);
    set_to_length(model.residual ? "heads" : "output_heads",
                  tensor_like(tensors, layer(layers - 1), mark->first), 1);
  }
  if (type == "gin")
    settings["gin_mlp"] = tensor_like(tensors, "", ".nn.lins.0.weight") != nullptr ? "pyg" : "hidden";
  if (layers > 1)
    settings["norm"] = tensor_like(tensors, "norms.", "running_mean") != nullptr ? "batch"
                       : has_name_starting(tensors, "norms.")                    ? "layer"
                                                                                 : "none";
  return settings;
}

std::string how_to_fit(const Tensors& tensors, const Experiment& experiment, const Task& task) {
  const std::map<std::string, std::string> values = config::to_values(experiment);
  std::vector<std::string> overrides;
  for (const auto& [key, value] : settings_in(tensors, experiment.model)) {
    if (values.at("model." + key) != value) overrides.push_back(fmt::format("model.{}={}", key, value));
  }
  if (experiment.model.overlap.value_or(false) && !has_name_starting(tensors, "overlap."))
    overrides.emplace_back("model.overlap=false");
  if (!overrides.empty()) return fmt::format("the file points to {}", fmt::join(overrides, " "));
  return fmt::format("these data have {} features and {}; docs/pyg.md gives the PyG model for each config",
                     task.counts().features, task.counts().labels);
}

void refuse_unless_whole(const StateDict& given, const Tensors& fresh, const Experiment& experiment,
                         const Task& task) {
  TensorNames missing;
  TensorNames extra;
  std::vector<std::string> misshapen;
  for (const auto& [name, tensor] : fresh) {
    const auto found = given.tensors.find(name);
    if (found == given.tensors.end())
      missing.push_back(name);
    else if (found->second.shape != tensor.shape)
      misshapen.push_back(fmt::format("{} has the shape [{}] in the file, but [{}] in the model", name,
                                      fmt::join(found->second.shape, ", "), fmt::join(tensor.shape, ", ")));
  }
  for (const std::string& name : std::views::keys(given.tensors)) {
    if (!fresh.contains(name)) extra.push_back(name);
  }
  std::vector<std::string> faults;
  if (!missing.empty()) faults.push_back("the file lacks " + first_few(missing));
  if (!extra.empty()) faults.push_back("the model has no " + first_few(extra));
  if (!misshapen.empty()) faults.push_back(misshapen[0]);
  if (misshapen.size() > 1) faults.push_back(fmt::format("in all, {} shapes differ", misshapen.size()));
  if (faults.empty()) return;
  throw DataError({given.file},
                  fmt::format("these weights do not fit the model: {}", fmt::join(faults, "; ")),
                  how_to_fit(given.tensors, experiment, task));
}

// Models that differ in these have the same tensors.
void log_unsaved_settings(const Experiment& experiment) {
  const ModelConfig& model = experiment.model;
  std::vector<std::string> keys;
  if (!model.has_only_vectors()) keys.emplace_back("model.activation");
  if (model.layer() == ModelType::sage) keys.emplace_back("model.aggregator");
  if (model.layer() == ModelType::gcn || layer_type(model).attends) keys.emplace_back("model.self_loops");
  if (experiment.task.meets(config::Need::whole_graphs)) keys.emplace_back("model.pool");
  const std::map<std::string, std::string> values = config::to_values(experiment);
  for (std::string& key : keys) key += '=' + values.at(key);
  if (!keys.empty())
    spdlog::info("warm start: the file does not say what its layers compute; this run has {}",
                 fmt::join(keys, " "));
  if (model.norm == Norm::layer)
    spdlog::warn(
        "warm start: model.norm=layer is PyG's LayerNorm with mode=\"node\"; weights that were trained "
        "with its default mode give other outputs here");
}

void log_inputs(const TypeEncoding& type) {
  const std::string of_type = type.name.empty() ? "" : " of " + type.name;
  std::vector<std::string> changed;
  for (const PartEncoding& part : type.parts) {
    const Recipe& recipe = part.recipe;
    if (recipe.log || recipe.row_normalized || !recipe.mean.empty() || has_words(recipe.kind) ||
        type.components > 0)
      changed.push_back(recipe.columns.empty() ? "the matrix" : recipe.columns[0]);
  }
  if (!changed.empty())
    spdlog::warn(
        "warm start: this run scales or encodes the features{} ({}); the weights keep their meaning only "
        "if PyG was given the same numbers, which encoding.json describes",
        of_type, first_few(changed));
  if (type.embedding == 0) return;
  std::vector<std::string> ids;
  bool are_in_order = true;
  for (NodeId node = 0; node < type.nodes; ++node) {
    if (ids.size() < 4) ids.push_back(type.ids[node]);
    are_in_order = are_in_order && type.ids[node] == std::to_string(node);
  }
  if (!are_in_order)
    spdlog::warn(
        "warm start: the rows of the learned vectors{} are taken to be those of the ids {}, and so on as "
        "in encoding.json; if PyG numbered the nodes otherwise, list them in its order in their table",
        of_type, fmt::join(ids, ", "));
}

void log_meaning(const Experiment& experiment, const Task& task) {
  constexpr std::size_t kMostNames = 10;
  const Encoding& encoding = task.dataset().encoding;
  log_unsaved_settings(experiment);
  for (const TypeEncoding& type : encoding.types) log_inputs(type);
  for (const TypeEncoding& edges : encoding.edges) log_inputs(edges);
  if (encoding.own) log_inputs(*encoding.own);
  if (encoding.label_kind == LabelKind::number)
    spdlog::warn(
        "warm start: this model's output is the label less its training mean, over its deviation; weights "
        "that were trained on the label itself predict other numbers here");
  else if (!encoding.classes.empty())
    spdlog::info("warm start: the outputs are taken to be for {}, in this order",
                 first_few(encoding.classes, kMostNames));
  if (experiment.model.layer() == ModelType::rgcn && encoding.relations.size() > 1)
    spdlog::info("warm start: the edge types are taken to be numbered from 0 as {}",
                 first_few(encoding.relations, kMostNames));
}

}  // namespace

StateDict read_state_dict(const std::filesystem::path& file) {
  refuse_pickle(file);
  StateDict dict = {file.string(), read_safetensors(file)};
  // Batch norm's count of its steps plays no part in what it computes.
  std::erase_if(dict.tensors,
                [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  if (dict.tensors.empty())
    throw DataError({dict.file}, "this file holds no weights", "save model.state_dict() in it");
  for (auto& entry : dict.tensors) {
    entry.second.values =
        std::visit([&](const auto& values) { return finite_floats(values, entry.first, dict.file); },
                   entry.second.values);
  }
  return dict;
}

Tensors take_state_dict(StateDict given, const Tensors& fresh, const Experiment& experiment,
                        const Task& task) {
  const ModelShape shape = task.shape();
  drop_wrappers(given.tensors, fresh);
  wrap_batch_norms(given.tensors, fresh);
  if (experiment.model.has_only_vectors()) take_apart_lightgcn(given, experiment.model, shape);
  drop_unreachable_parts(given.tensors, fresh, experiment.model, shape);
  refuse_unless_whole(given, fresh, experiment, task);
  log_meaning(experiment, task);
  return std::move(given.tensors);
}

}  // namespace gnntrain
