#include "dataset/import.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "dataset/as_trained.h"
#include "dataset/layouts/layout.h"
#include "dataset/layouts/stored_split.h"
#include "dataset/layouts/tables.h"
#include "dataset/multi_hot.h"

namespace gnntrain {
namespace {

Split own_split(StoredGraph& stored, const DataRequest& data, const std::string& file) {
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

std::size_t embedding_width(const StoredNodes& nodes, const NodeType& type, const DataRequest& data) {
  if (const TypeEncoding* saved = data.saved_type(type.name)) return saved->embedding;
  if (!nodes.features.empty()) return nodes.embedding.value_or(0);
  if (nodes.embedding.value_or(0) > 0) return *nodes.embedding;
  spdlog::info("each {} has no features, so it gets a learned vector of {} numbers", type.name,
               kDefaultEmbedding);
  return kDefaultEmbedding;
}

// Moves the nodes into `dataset`.
TypeEncoding add_type(StoredNodes& nodes, const NodeType& type, const DataRequest& data, Dataset& dataset) {
  TypeEncoding encoding = {.name = type.name, .embedding = embedding_width(nodes, type, data)};
  encoding.parts = lay_out_parts(nodes.features, encoding.embedding);
  if (encoding.embedding > 0) {
    encoding.nodes = type.count;
    for (std::size_t node = 0; node < nodes.ids.size(); ++node) encoding.ids.emplace_back(nodes.ids[node]);
  }
  dataset.ids.push_back(NodeIds::of(std::exchange(nodes.ids, {})));
  NodeFeatures& features =
      dataset.features.emplace_back(join_features(std::move(nodes.features), type.count));
  features.embedding = encoding.embedding;
  if (data.feature_dtype == FeatureDtype::float16) store_as_half(features.dense);
  return encoding;
}

}  // namespace

Dataset import_data(const DataRequest& data) {
  validate(data, data.use.for_links);
  StoredGraph stored = data.path ? read_layout(data) : read_tables(data);
  const std::string file = data.path                                 ? data.path->string()
                           : data.nodes && !data.nodes->path.empty() ? data.nodes->path.front().string()
                                                                     : "";
  const Graph& graph = stored.graph;
  if (graph.types().size() == 1) choose_target(data, graph.types(), {0});
  if (stored.labels.empty() && data.use.needs_labels) {
    throw DataError({file},
                    fmt::format("this graph of {} nodes and {} edges has no labels to train on",
                                graph.node_count(), graph.edge_count()),
                    "set task.type to link_prediction, as `gnntrain init --links` does; or beside an edge "
                    "list NAME.txt or NAME.mtx, put "
                    "NAME-labels.txt with an id and a class on each line");
  }
  if (data.path && !data.use.for_links && graph.is_plain() && stored.nodes().features.empty())
    give_one_hot_features(stored, data, file);

  Dataset dataset = {.graph = graph, .labelled_type = stored.labelled_type};
  if (data.use.needs_labels) {
    dataset.split = own_split(stored, data, file);
    dataset.labels = std::move(stored.labels);
    dataset.classes = std::move(stored.classes);
    dataset.targets = std::move(stored.targets);
    if (data.use.numeric_labels && dataset.targets.kind != LabelKind::number) {
      throw DataError({file}, "this layout's labels are classes, but task.type is node_regression",
                      "name a table with a column of numbers in data.nodes, in place of data.path");
    }
  }
  Encoding encoding = {.readings = stored.readings.choices()};
  for (std::size_t type = 0; type < stored.types.size(); ++type) {
    encoding.types.push_back(add_type(stored.types[type], graph.types()[type], data, dataset));
  }
  if (!graph.is_plain()) {
    for (const Relation& relation : graph.relations()) encoding.relations.push_back(relation.name);
    encoding.target = graph.types()[dataset.labelled_type].name;
  }
  if (data.use.saved != nullptr) {
    check_as_trained(encoding, *data.use.saved, file);
    use_trained_classes(dataset, *data.use.saved);
  }
  encoding.classes = dataset.classes;
  encoding.label_kind = dataset.targets.kind;
  dataset.encoding = encoding_json(encoding);
  return dataset;
}

}  // namespace gnntrain
