#include "dataset/import.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "dataset/formats/layout.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "encode/feature_part.h"
#include "io/cell_text.h"
#include "table/string_index.h"
#include "table/values.h"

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

SplitIds own_split(StoredGraph& stored, const DataRequest& data, const std::string& file) {
  const std::size_t count = stored.split.train.empty() ? 0 : stored.split_count;
  if (pick_split(data, count, file)) {
    if (count > 1 && !data.split) spdlog::info("using the first of {} splits; see data.split.index", count);
    return std::move(stored.split);
  }
  if (count > 0) spdlog::info("data.split is set, so a random split replaces the data's own");
  return {};
}

// One for each node, which makes the first layer's weight a learned vector for each. Nodes that have ids are
// the values of a category, so that a model finds them again in any order.
FeaturePart one_hot_part(const StringIndex& ids, std::size_t nodes, const PartEncoding* saved,
                         const std::string& file) {
  Recipe recipe = saved != nullptr ? saved->recipe : Recipe{PartKind::category, {"id"}};
  for (std::size_t node = 0; saved == nullptr && node < nodes; ++node) recipe.values.emplace_back(ids[node]);
  StringIndex known;
  for (const std::string& id : recipe.values) known.add(id);
  Array<std::uint64_t> offsets(1);
  Array<std::uint32_t> columns;
  for (std::size_t node = 0; node < nodes; ++node) {
    const std::uint32_t column = known.find(ids.size() > 0 ? std::string(ids[node]) : std::to_string(node));
    if (column != StringIndex::kAbsent) columns.push_back(column);
    offsets.push_back(columns.size());
  }
  if (columns.size() < nodes)
    spdlog::warn("{}: {} of the {} nodes were not in training, and have no feature", file,
                 nodes - columns.size(), nodes);
  return {{.sparse = multi_hot(known.size(), std::move(offsets), std::move(columns))}, std::move(recipe)};
}

NodeFeatures identity_matrix(std::size_t nodes) {
  Array<std::uint64_t> offsets(nodes + 1);
  Array<std::uint32_t> columns(nodes);
  std::iota(offsets.begin(), offsets.end(), std::uint64_t{0});
  std::iota(columns.begin(), columns.end(), std::uint32_t{0});
  return {.sparse = multi_hot(nodes, std::move(offsets), std::move(columns))};
}

void give_one_hot_features(StoredGraph& stored, DataRequest data, const std::string& file) {
  spdlog::warn("{}: the nodes have no features, so each gets a one-hot feature of its own", file);
  const std::size_t nodes = stored.graph.node_count();
  const TypeEncoding* saved = data.saved_type("");
  const PartEncoding* by_id = saved != nullptr && saved->parts.size() == 1 &&
                                      saved->parts[0].recipe.columns == std::vector<std::string>{"id"}
                                  ? saved->parts.data()
                                  : nullptr;
  if (saved != nullptr ? by_id != nullptr : stored.nodes().ids.size() > 0) {
    stored.nodes().features = {one_hot_part(stored.nodes().ids, nodes, by_id, file)};
    return;
  }
  data.normalize = Normalize::none;
  stored.set_features(identity_matrix(nodes), data);
}

// A learned vector of a node would be of no use in any other graph, so nodes without features get their
// degrees.
void complete_graphs(StoredGraph& stored, const std::string& file) {
  if (stored.graphs.count() == 0)
    throw DataError(
        {file}, "this data set is one graph, but the task is on whole graphs",
        "choose another task.type, or give a folder in the TU or OGB layout for graphs, or tables");
  for (std::size_t type = 0; type < stored.types.size(); ++type) {
    std::vector<FeaturePart>& parts = stored.types[type].features;
    if (!parts.empty() && parts[0].recipe.kind != PartKind::constant) continue;
    spdlog::info("each {} has no features, so it gets its number of edges as a category",
                 stored.graph.types()[type].name);
    parts = {degree_part(stored.graph, type)};
  }
}

std::size_t embedding_width(const StoredNodes& nodes, const NodeType& type, const DataRequest& data) {
  if (const TypeEncoding* saved = data.saved_type(type.name)) return saved->embedding;
  if (!data.has_graph()) return 0;
  if (data.use.only_vectors > 0) return data.use.only_vectors;
  if (!nodes.features.empty()) return nodes.embedding.value_or(0);
  if (nodes.embedding.value_or(0) > 0) return *nodes.embedding;
  spdlog::info("each {} has no features, so it gets a learned vector of {} numbers", type.name,
               kDefaultEmbedding);
  return kDefaultEmbedding;
}

// Moves the nodes into `dataset`.
TypeEncoding add_type(StoredNodes& nodes, const NodeType& type, const DataRequest& data, Dataset& dataset) {
  if (data.use.only_vectors > 0 && !std::exchange(nodes.features, {}).empty())
    spdlog::warn("the features of each {} have no effect: this model has learned vectors alone", type.name);
  TypeEncoding encoding = {.name = type.name, .embedding = embedding_width(nodes, type, data)};
  encoding.parts = lay_out_parts(nodes.features, encoding.embedding);
  std::vector<std::string_view> ordered_ids;
  for (const NodeId row : nodes.order) ordered_ids.push_back(nodes.ids[row]);
  dataset.ids.push_back(nodes.order.empty() ? NodeIds::of(nodes.ids) : NodeIds::of(ordered_ids));
  nodes.ids = {};
  if (encoding.embedding > 0) {
    encoding.nodes = type.count;
    encoding.ids = dataset.ids.back();
  }
  NodeFeatures& features =
      dataset.features.emplace_back(join_features(std::move(nodes.features), type.count));
  if (!nodes.order.empty()) features = reorder_rows(features, nodes.order);
  features.embedding = encoding.embedding;
  if (data.feature_dtype == FeatureDtype::float16) store_as_half(features.dense);
  return encoding;
}

// Throws a DataError about `file` unless the types, relations and inputs are those of training.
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
  for (const TypeEncoding& trained : saved.edges) {
    const TypeEncoding* edges = found.edges_of(trained.name);
    if (edges != nullptr && edges->width() == trained.width()) continue;
    throw DataError({file},
                    fmt::format("each {} has {} features, but the model was trained on {}", trained.name,
                                edges == nullptr ? 0 : edges->width(), trained.width()),
                    "give the edges the features that they had in training");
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

// Numbers the labels as the model's outputs are, and after those any classes that it does not have.
void use_trained_classes(Dataset& dataset, const Encoding& saved) {
  if (!dataset.labels.empty()) check_same_labels(dataset, saved);
  dataset.targets.kind = saved.label_kind;
  if (saved.label_kind != LabelKind::one_class) {
    dataset.classes = saved.classes;
    return;
  }
  const KnownValues trained(saved.classes);
  std::vector<std::int32_t> outputs;
  std::size_t count = trained.size();
  for (const std::string& name : std::exchange(dataset.classes, saved.classes)) {
    const std::uint32_t found = trained.find(name);
    if (found == StringIndex::kAbsent && count == trained.size()) warn_of_new_class(name);
    outputs.push_back(static_cast<std::int32_t>(found == StringIndex::kAbsent ? count++ : found));
  }
  auto labels = Array<std::int32_t>::copy_of(dataset.labels);
  for (std::int32_t& label : labels) {
    if (label != kUnlabelled) label = outputs[static_cast<std::size_t>(label)];
  }
  dataset.labels = std::move(labels);
}

}  // namespace

void warn_of_new_class(std::string_view name) {
  spdlog::warn(
      "the model does not have the class {}; an example of such a class counts as wrong, and leaves no "
      "finite loss",
      quote(name));
}

Dataset import_data(const DataRequest& data) {
  validate(data, data.use.labels_nodes);
  StoredGraph stored = data.path ? read_layout(data) : read_tables(data);
  const std::string file = data.path                                 ? data.path->string()
                           : data.nodes && !data.nodes->path.empty() ? data.nodes->path.front().string()
                                                                     : "";
  const Graph& graph = stored.graph;
  if (graph.types().size() == 1) choose_target(data, graph.types(), {0});
  if (data.use.whole_graphs) complete_graphs(stored, file);
  if (stored.labels.empty() && data.use.needs_labels && !data.use.as_of) {
    throw DataError({file},
                    fmt::format("this graph of {} nodes and {} edges has no labels to train on",
                                graph.node_count(), graph.edge_count()),
                    "set task.type to link_prediction, as `gnntrain init --links` does; or beside an edge "
                    "list NAME.txt or NAME.mtx, put "
                    "NAME-labels.txt with an id and a class on each line");
  }
  if (data.path && data.use.labels_nodes && graph.is_plain() && stored.nodes().features.empty())
    give_one_hot_features(stored, data, file);

  Dataset dataset = {.graph = graph,
                     .labelled_type = stored.labelled_type,
                     .time_unit = stored.time_unit,
                     .timed = std::move(stored.timed),
                     .links = std::move(stored.links),
                     .graphs = std::move(stored.graphs)};
  if (data.use.needs_labels) {
    dataset.split = data.use.as_of ? std::move(stored.split) : own_split(stored, data, file);
    dataset.labels = std::move(stored.labels);
    dataset.classes = std::move(stored.classes);
    dataset.targets = std::move(stored.targets);
    if (data.use.numeric_labels && dataset.targets.kind != LabelKind::number) {
      throw DataError({file}, "this layout's labels are classes, but task.type is node_regression",
                      "name a table with a column of numbers in data.nodes, in place of data.path");
    }
  }
  Encoding encoding = {.readings = stored.readings.choices()};
  if (stored.own) encoding.own = std::make_shared<const TypeEncoding>(*std::move(stored.own));
  for (std::size_t type = 0; type < stored.types.size(); ++type) {
    encoding.types.push_back(add_type(stored.types[type], graph.types()[type], data, dataset));
  }
  for (std::size_t relation = 0; relation < stored.edges.size(); ++relation) {
    EncodedEdges& edges = stored.edges[relation];
    dataset.edge_features.push_back({std::move(edges.values)});
    if (!edges.empty()) encoding.edges.push_back({graph.relations()[relation].name, std::move(edges.parts)});
  }
  if (!graph.is_plain()) {
    for (const Relation& relation : graph.relations()) encoding.relations.push_back(relation.name);
    encoding.target = graph.types()[dataset.labelled_type].name;
  }
  if (data.use.saved != nullptr) {
    encoding.format = data.use.saved->format;
    check_as_trained(encoding, *data.use.saved, file);
    use_trained_classes(dataset, *data.use.saved);
  }
  encoding.classes = dataset.classes;
  encoding.label_kind = dataset.targets.kind;
  if (graph.is_plain()) encoding.types[0].name.clear();
  dataset.encoding = std::move(encoding);
  return dataset;
}

}  // namespace gnntrain
