#include "doctor/random_dataset.h"

#include <numeric>
#include <string>

#include "doctor/numbers.h"
#include "graph/builder.h"

namespace gnntrain {
namespace {

template <class T>
SharedArray<T> shared(const std::vector<T>& values) {
  return Array<T>::copy_of(values);
}

NodeFeatures random_features(const DatasetShape& shape, const std::vector<std::int32_t>& labels,
                             Numbers& numbers) {
  std::vector<float> dense = numbers.floats(shape.nodes * shape.dense_width);
  std::vector<std::uint64_t> offsets = {0};
  std::vector<std::uint32_t> columns;
  for (std::size_t node = 0; node < shape.nodes; ++node) {
    const auto label = static_cast<std::size_t>(labels[node]);
    if (shape.dense_width > 0) dense[node * shape.dense_width + label % shape.dense_width] += 1;
    for (std::uint32_t column = 0; column < shape.sparse_width; ++column) {
      if (numbers.below(column % shape.classes == label ? 2 : 6) == 0) columns.push_back(column);
    }
    offsets.push_back(columns.size());
  }
  std::vector<float> values = numbers.floats(columns.size());
  for (float& value : values) value = 1 + value / 2;
  return {{shape.dense_width, shared(dense)},
          {shape.sparse_width, shared(offsets), shared(columns), shared(values)}};
}

}  // namespace

Dataset random_dataset(const DatasetShape& shape) {
  Numbers numbers(shape.nodes);
  EdgeList edges;
  for (std::size_t edge = 0; edge < shape.edges; ++edge) {
    edges.sources.push_back(numbers.below(shape.nodes - 1));
    edges.targets.push_back(edge % 10 == 0 ? 0 : numbers.below(shape.nodes - 1));
  }
  std::vector<std::int32_t> labels;
  SplitIds split;
  for (NodeId node = 0; node < shape.nodes; ++node) {
    labels.push_back(static_cast<std::int32_t>(numbers.below(shape.classes)));
    (node < shape.nodes / 2       ? split.train
     : node < shape.nodes / 4 * 3 ? split.val
                                  : split.test)
        .push_back(node);
  }
  Dataset dataset = {.graph = build_graph({{"node", shape.nodes}}, {{"edge"}}, std::span(&edges, 1)),
                     .features = {random_features(shape, labels, numbers)},
                     .labels = shared(labels),
                     .split = split};
  for (std::size_t label = 0; label < shape.classes; ++label)
    dataset.classes.push_back(std::to_string(label));
  return dataset;
}

Dataset with_halves(Dataset dataset) {
  DenseFeatures& dense = dataset.features[0].dense;
  std::vector<Half> halves;
  for (const float value : dense.floats) halves.push_back(to_half(value));
  dense = {.width = dense.width, .halves = shared(halves)};
  return dataset;
}

Dataset with_more_types(Dataset dataset) {
  const std::size_t nodes = dataset.graph.node_count();
  const std::vector<NodeType> types = {{"node", nodes}, {"dense", nodes / 3}, {"learned", nodes / 5}};
  const std::vector<Relation> relations = {{"a", 0, 0}, {"b", 1, 0}, {"c", 2, 0}, {"d", 0, 1}, {"e", 0, 2}};
  Numbers numbers(nodes);
  std::vector<EdgeList> lists(relations.size());
  for (std::size_t edge = 0; edge < dataset.graph.edge_count(); ++edge) {
    const std::size_t index = edge % relations.size();
    lists[index].sources.push_back(numbers.below(types[relations[index].source_type].count));
    lists[index].targets.push_back(numbers.below(types[relations[index].target_type].count - 1));
  }
  dataset.graph = build_graph(types, relations, lists);
  dataset.features.push_back(random_dataset({.nodes = types[1].count, .dense_width = 6}).features[0]);
  dataset.features.push_back({.embedding = 4});
  return dataset;
}

Dataset with_edge_features(Dataset dataset, std::size_t dense_width, std::size_t sparse_width) {
  const Graph& graph = dataset.graph;
  std::vector<EdgeId> ids(graph.edge_count());
  std::iota(ids.rbegin(), ids.rend(), 0);
  dataset.graph = {graph.types(), graph.relations(), graph.offsets(), graph.sources(), {}, {}, shared(ids)};
  const Dataset rows = random_dataset(
      {.nodes = ids.size(), .edges = 0, .dense_width = dense_width, .sparse_width = sparse_width});
  dataset.edge_features.assign(graph.relations().size(), {rows.features[0]});
  return dataset;
}

}  // namespace gnntrain
