#include <fmt/core.h>

#include <algorithm>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/numpy_features.h"
#include "dataset/formats/ogb_files.h"
#include "dataset/formats/readers.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJoint = "___";

// A key is head___relation___tail. The middle part is the relation's name, unless another key has it too.
std::vector<Relation> relations_of(const std::vector<std::string>& keys, const std::vector<NodeType>& types,
                                   const std::string& file) {
  if (keys.empty()) throw DataError({file}, "no type of edge is listed", "download the data set again");
  std::vector<Relation> relations;
  for (const std::string& key : keys) {
    const std::size_t first = key.find(kJoint);
    const std::size_t last = key.rfind(kJoint);
    const auto find_type = [&](const std::string& name) {
      const auto found = std::ranges::find(types, name, &NodeType::name);
      if (found != types.end() && first != std::string::npos && last > first + kJoint.size()) {
        return static_cast<std::size_t>(found - types.begin());
      }
      throw DataError({file}, fmt::format("the relation {} does not join two of the node types", quote(key)),
                      "name a node type, the relation and a node type");
    };
    const std::size_t source = find_type(key.substr(0, first));
    const std::size_t target = find_type(key.substr(last + kJoint.size()));
    relations.push_back({key.substr(first + kJoint.size(), last - first - kJoint.size()), source, target});
  }
  const std::vector<Relation> by_middle = relations;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (std::ranges::count(by_middle, by_middle[index].name, &Relation::name) > 1)
      relations[index].name = keys[index];
  }
  return relations;
}

std::vector<NodeType> read_types(const fs::path& raw) {
  const auto table = open_layout_table(require_file(raw, "num-node-dict.csv"), true, ',');
  std::vector<NodeType> types;
  for (const std::string& name : table->names()) types.push_back({name});
  table->scan([&](const RowBlock& block) {
    if (block.first_row() + block.size() > 1) refuse_several_graphs(table->place(1));
    for (std::size_t column = 0; column < types.size(); ++column) {
      Array<std::uint32_t> count;
      append_numbers(*table, block, column, kMaxNodes + 1, count);
      types[column].count = count[0];
    }
  });
  for (const NodeType& type : types) ogb::check_node_count(type.count, raw);
  return types;
}

std::vector<std::string> read_keys(const fs::path& path) {
  const auto table = open_number_columns(path, 3);
  std::vector<std::string> keys;
  table->scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      keys.push_back(
          fmt::format("{1}{0}{2}{0}{3}", kJoint, block.texts(0)[i], block.texts(1)[i], block.texts(2)[i]));
    }
  });
  return keys;
}

// `read_edges(key, sources, targets)` gives a relation's edges, `read_features(key, name, edges)` their
// features, and `has_labels(name)` says whether a type has any.
template <class ReadEdges, class ReadFeatures, class HasLabels>
StoredGraph read_structure(const std::vector<NodeType>& types, const std::vector<std::string>& keys,
                           const std::string& file, const DataRequest& data, const ReadEdges& read_edges,
                           const ReadFeatures& read_features, const HasLabels& has_labels) {
  const std::vector<Relation> relations = relations_of(keys, types, file);
  std::vector<std::size_t> labelled;
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (has_labels(types[type].name)) labelled.push_back(type);
  }
  const std::size_t target = choose_target(data, types, labelled);
  RelationLists lists(data.undirected.value_or(false));
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Relation& relation = relations[index];
    EdgeList edges =
        read_edges(keys[index], types[relation.source_type].count, types[relation.target_type].count);
    const EncodedEdges features = read_features(keys[index], relation.name, edges.sources.size());
    lists.add(relation, std::move(edges), {}, features);
  }
  StoredGraph stored = {.types = std::vector<StoredNodes>(types.size()), .labelled_type = target};
  lists.build(types, stored);
  return stored;
}

StoredGraph read_csv_files(const fs::path& raw, const DataRequest& data) {
  const std::vector<NodeType> types = read_types(raw);
  const fs::path list = require_file(raw, "triplet-type-list.csv");
  const auto labels_of = [&](const std::string& type) {
    return find_file(raw / "node-label" / type, "node-label.csv");
  };
  const auto read_edges = [&](const std::string& key, std::size_t sources, std::size_t targets) {
    return ogb::read_edges(raw / "relations" / key, sources, targets);
  };
  const auto read_features = [&](const std::string& key, const std::string& name, std::size_t edges) {
    return ogb::read_edge_features(raw / "relations" / key, name, edges, data);
  };
  StoredGraph stored =
      read_structure(types, read_keys(list), list.string(), data, read_edges, read_features, labels_of);
  const NodeType& target = types[stored.labelled_type];
  if (const auto path = labels_of(target.name); path && data.use.needs_labels)
    ogb::read_labels(*path, target.count, data.use.numeric_labels, stored);
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (const auto path = find_file(raw / "node-feat" / types[type].name, "node-feat.csv")) {
      stored.set_features(ogb::read_features(*path, types[type].count), data, type);
    }
  }
  return stored;
}

EdgeList read_edge_array(const NpyArray& array, std::size_t sources, std::size_t targets) {
  const NumpyEdges stored(array, std::max(sources, targets), false);
  EdgeList edges = {Array<NodeId>(stored.size()), Array<NodeId>(stored.size())};
  stored.read(0, edges.sources, edges.targets);
  for (std::size_t edge = 0; edge < stored.size(); ++edge) {
    if (edges.sources[edge] < sources && edges.targets[edge] < targets) continue;
    throw DataError({array.name()},
                    fmt::format("edge {} runs from {} to {}, but its node types have {} and {} nodes", edge,
                                edges.sources[edge], edges.targets[edge], sources, targets),
                    "number the nodes of each type from 0");
  }
  return edges;
}

StoredGraph read_binary_files(const fs::path& raw, const DataRequest& data) {
  const NpzFile counts(require_file(raw, "num_nodes_dict.npz"));
  std::vector<NodeType> types;
  for (const std::string& name : counts.keys()) {
    types.push_back({name, ogb::check_node_count(ogb::read_count(counts.array(name)), raw)});
  }
  const NpzFile edges(require_file(raw, "edge_index_dict.npz"));
  const std::optional<NpzFile> labels(find_file(raw, "node-label.npz"));
  const std::optional<fs::path> by_type = find_file(raw, "node_feat_dict.npz");
  const std::optional<NpzFile> features(by_type ? by_type : find_file(raw, "node_feat.npz"));
  const auto has_labels = [&](const std::string& type) { return labels && labels->has(type); };
  const auto read_edges = [&](const std::string& key, std::size_t sources, std::size_t targets) {
    return read_edge_array(edges.array(key), sources, targets);
  };
  const std::optional<NpzFile> of_edges(find_file(raw, "edge_feat_dict.npz"));
  const auto read_features = [&](const std::string& key, const std::string& name, std::size_t count) {
    return of_edges && of_edges->has(key) ? read_edge_array_features(of_edges->array(key), name, count, data)
                                          : EncodedEdges();
  };
  StoredGraph stored =
      read_structure(types, edges.keys(), edges.name(), data, read_edges, read_features, has_labels);
  const NodeType& target = types[stored.labelled_type];
  if (data.use.needs_labels && has_labels(target.name))
    ogb::read_labels(labels->array(target.name), target.count, data.use.numeric_labels, stored);
  for (std::size_t type = 0; features && type < types.size(); ++type) {
    if (!features->has(types[type].name)) continue;
    stored.set_features(
        {read_dense_features(features->array(types[type].name), types[type].count, FeatureUse::in_place)},
        data, type);
  }
  return stored;
}

}  // namespace

StoredGraph read_typed_ogb(const fs::path& raw, const DataRequest& data) {
  return find_file(raw, "edge_index_dict.npz") ? read_binary_files(raw, data) : read_csv_files(raw, data);
}

}  // namespace gnntrain
