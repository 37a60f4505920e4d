#include "dataset/formats/stored_graph.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>
#include <utility>

#include "base/random.h"
#include "dataset/table_schema.h"
#include "encode/saved_columns.h"

namespace gnntrain {
namespace {

const char* name_of(Split side) {
  return side == Split::train ? "training" : side == Split::val ? "validation" : "test";
}

}  // namespace

void StoredGraph::set_edges(std::size_t nodes, EdgeList list, EncodedEdges features) {
  RelationLists relations(std::nullopt);
  relations.add_as_is({"edge"}, std::move(list), std::move(features));
  relations.build({{"node", nodes}}, *this);
}

// Without features, the list is never held whole.
void StoredGraph::set_edges(std::size_t nodes, const NumpyEdges& list, EncodedEdges features) {
  if (features.empty()) {
    graph = build_graph({{"node", nodes}}, {{"edge", 0, 0}}, std::array<const EdgeSource*, 1>{&list});
    return;
  }
  EdgeList whole = {Array<NodeId>(list.size()), Array<NodeId>(list.size()), list.undirected()};
  list.read(0, whole.sources, whole.targets);
  set_edges(nodes, std::move(whole), std::move(features));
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

void RelationLists::add(const Relation& relation, EdgeList edges, const std::optional<std::string>& reverse,
                        const EncodedEdges& features) {
  const bool undirected = undirected_.value_or(edges.undirected);
  const bool adds_relation = reverse || (undirected && relation.source_type != relation.target_type);
  edges.undirected = undirected && !adds_relation;
  edges.merges_repeats = undirected;
  EdgeList back = {.merges_repeats = undirected, .keeps_ids = edges.keeps_ids};
  if (adds_relation) add_way_back(edges, back, true);
  add_as_is(relation, std::move(edges), features);
  if (adds_relation)
    add_as_is({reverse.value_or(reverse_name(relation.name)), relation.target_type, relation.source_type},
              std::move(back), features);
}

void RelationLists::add_as_is(const Relation& relation, EdgeList edges, EncodedEdges features) {
  relations_.push_back(relation);
  lists_.push_back(std::move(edges));
  features_.push_back(std::move(features));
}

void RelationLists::build(std::vector<NodeType> types, StoredGraph& stored) {
  std::vector<const NodeFeatures*> merged(lists_.size());
  for (std::size_t index = 0; index < lists_.size(); ++index) {
    EdgeList& edges = lists_[index];
    if (features_[index].empty()) continue;
    edges.keeps_ids = true;
    if (std::exchange(edges.merges_repeats, false) || edges.undirected)
      merged[index] = &features_[index].values;
    if (!std::exchange(edges.undirected, false)) continue;
    while (edges.rows.size() < edges.sources.size()) edges.rows.push_back(low_word(edges.rows.size()));
    add_way_back(edges, edges, false);
  }
  stored.graph = build_graph(std::move(types), relations_, lists_);
  lists_.clear();
  if (std::ranges::count(merged, nullptr) < std::ssize(merged))
    stored.graph = without_equal_repeats(stored.graph, merged);
  if (!std::ranges::all_of(features_, &EncodedEdges::empty)) stored.edges = std::move(features_);
}

std::size_t choose_target(const DataRequest& data, const std::vector<NodeType>& types,
                          const std::vector<std::size_t>& labelled) {
  if (!data.use.labels_nodes) return 0;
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
  throw DataError(place, "this data set has several graphs, but the task is on the nodes or links of one",
                  "set task.type to graph_classification or graph_regression; outside the TU and OGB "
                  "layouts, also name the tables in data.graphs, data.nodes and data.edges");
}

std::optional<std::size_t> pick_split(const DataRequest& data, std::size_t count, const std::string& file) {
  if (!data.use.needs_labels) return std::nullopt;
  if (!data.split) return count == 0 ? std::nullopt : std::optional<std::size_t>(0);
  const auto index = data.split->index;
  if (!index || *index < count) return index;
  if (count == 0) {
    throw DataError({file}, "data.split.index is set, but this data has no split of its own",
                    "remove data.split.index to get a random split");
  }
  throw DataError({file},
                  fmt::format("data.split.index is {}, but this data has {} split{}", *index, count,
                              count == 1 ? "" : "s"),
                  count == 1 ? "remove data.split.index" : fmt::format("choose from 0 to {}", count - 1));
}

void SplitBuilder::add(NodeId node, Split side, FunctionRef<Place()> place) {
  if (sides_[node] != Split::none && sides_[node] != side) {
    const bool is_graph = stored_.graphs.count() > 0;
    const char* noun = is_graph ? "graph" : "node";
    throw DataError(
        place(),
        fmt::format("the {} {} is in both the {} and the {} split", noun,
                    quote(is_graph ? stored_.graphs.ids[node] : stored_.id(stored_.labelled_type, node)),
                    name_of(sides_[node]), name_of(side)),
        fmt::format("put each {} on one side of the split at most", noun));
  }
  sides_[node] = side;
}

SplitIds SplitBuilder::finish(const std::string& file) const {
  SplitIds split;
  std::size_t dropped = 0;
  for (NodeId node = 0; node < sides_.size(); ++node) {
    const Split side = sides_[node];
    if (side == Split::none) continue;
    if (stored_.labels[node] == kUnlabelled) {
      ++dropped;
    } else {
      (side == Split::train ? split.train : side == Split::val ? split.val : split.test).push_back(node);
    }
  }
  if (dropped > 0) spdlog::warn("{}: left {} of the split's nodes out for having no label", file, dropped);
  if (split.train.empty()) {
    throw DataError({file}, "the training split has no labelled node",
                    "add some, or set data.split.train to get a random split");
  }
  return split;
}

void check_announced_nodes(const std::string& file, std::size_t nodes, std::size_t entries) {
  constexpr std::size_t kMostAlone = 1'000'000;
  if (nodes <= kMostAlone + 16 * entries) return;
  throw DataError({file},
                  fmt::format("{} nodes are announced, but there are only {} entries", nodes, entries),
                  "correct that number, or name tables in data.nodes and data.edges");
}

}  // namespace gnntrain
