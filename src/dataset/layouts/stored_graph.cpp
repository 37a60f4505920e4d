#include "dataset/layouts/stored_graph.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "dataset/saved_part.h"
#include "dataset/table_schema.h"

namespace gnntrain {

void StoredGraph::set_edges(std::size_t nodes, const EdgeList& edges) {
  graph = build_graph({{"node", nodes}}, {{"edge", 0, 0}}, std::span(&edges, 1));
}

void StoredGraph::set_edges(std::size_t nodes, const NumpyEdges& edges) {
  graph = build_graph({{"node", nodes}}, {{"edge", 0, 0}}, std::array<const EdgeSource*, 1>{&edges});
}

void StoredGraph::set_labels(ClassLabels read) {
  labels = std::move(read.labels);
  classes = std::move(read.classes);
  targets = std::move(read.targets);
}

void StoredGraph::set_features(NodeFeatures values, const DataRequest& data, std::size_t type) {
  const TypeEncoding* saved = data.saved_type(graph.types().empty() ? "" : graph.types()[type].name);
  if (saved == nullptr) {
    types[type].features = {matrix_part(std::move(values), {}, data.normalize)};
  } else if (const PartEncoding* matrix = saved_matrix(*saved)) {
    types[type].features = {part_as_saved(std::move(values), *matrix, data.path.value_or("").string())};
  }
}

void RelationLists::add(const Relation& relation, EdgeList edges) {
  const bool is_within_type = relation.source_type == relation.target_type;
  edges.undirected = undirected_ && is_within_type;
  edges.merges_repeats = undirected_;
  relations_.push_back(relation);
  lists_.push_back(std::move(edges));
  if (!undirected_ || is_within_type) return;
  const EdgeList& forward = lists_.back();
  relations_.push_back({reverse_name(relation.name), relation.target_type, relation.source_type});
  lists_.push_back({.sources = Array<NodeId>::copy_of(forward.targets),
                    .targets = Array<NodeId>::copy_of(forward.sources),
                    .merges_repeats = true,
                    .weights = Array<float>::copy_of(forward.weights),
                    .times = Array<Time>::copy_of(forward.times)});
}

std::size_t choose_target(const DataRequest& data, const std::vector<NodeType>& types,
                          const std::vector<std::size_t>& labelled) {
  if (data.use.for_links) return 0;
  const Encoding* saved = data.use.saved;
  const std::optional<std::string> name =
      saved != nullptr && !saved->relations.empty() ? saved->target : data.use.target;
  if (!name && types.size() == 1) return 0;
  if (!name && labelled.size() == 1) return labelled[0];
  std::vector<std::string> names;
  for (const NodeType& type : types) {
    if (type.name == name) return names.size();
    names.push_back(type.name);
  }
  if (!name && labelled.empty()) {
    throw DataError({data.path.value_or("").string()}, "no node type has labels",
                    "use a data set for node classification");
  }
  throw ConfigError(data.use.target_place,
                    name ? fmt::format("the target is {}, which is no node type", quote(*name))
                         : "several node types have labels",
                    fmt::format("set task.target to one of {}", fmt::join(names, ", ")));
}

void refuse_several_types(const std::string& file, const std::string& what) {
  throw DataError({file}, "this data set has " + what + ", which gnntrain does not read in this layout",
                  "name its tables in data.node_types and data.edge_types, in place of data.path");
}

void refuse_several_graphs(const Place& place) {
  throw DataError(place, "this data set has several graphs, but gnntrain classifies the nodes of one",
                  "use a data set for node classification");
}

}  // namespace gnntrain
