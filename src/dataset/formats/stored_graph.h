// What every layout's reader returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "dataset/data_config.h"
#include "dataset/dataset.h"
#include "dataset/edge_features.h"
#include "dataset/formats/numpy_edges.h"
#include "dataset/formats/numpy_labels.h"
#include "encode/feature_part.h"
#include "graph/builder.h"
#include "table/readings.h"
#include "table/string_index.h"

namespace gnntrain {

struct StoredNodes {
  StringIndex ids;                       // Empty where a node's id is its number.
  std::vector<FeaturePart> features;     // Normalised as the request asks.
  std::optional<std::size_t> embedding;  // As the config gives it.
  std::vector<NodeId> order;             // If it is set, the row of `ids` and `features` that each node has.
};

// Whatever the files lack is left empty.
struct StoredGraph {
  Graph graph;
  std::vector<StoredNodes> types = std::vector<StoredNodes>(1);
  std::size_t labelled_type = 0;
  SharedArray<std::int32_t> labels;
  std::vector<std::string> classes;
  SplitIds split;
  std::size_t split_count = 1;  // Of those that `split` was picked from.
  Targets targets;
  Readings readings;
  TimeUnit time_unit;
  TimedData timed;
  std::optional<TypeEncoding> own;  // Of the examples' own features.
  ListedLinks links;
  std::vector<EncodedEdges> edges;  // For each relation, or for none.
  WholeGraphs graphs;
  NodeId first_id = 0;  // The files' number for the first node, where ids are numbers.

  StoredNodes& nodes() { return types[labelled_type]; }
  std::string id(std::size_t type, NodeId node) const {
    const StringIndex& ids = types[type].ids;
    return ids.size() == 0 ? std::to_string(first_id + node) : std::string(ids[node]);
  }

  // These two make a plain graph.
  void set_edges(std::size_t nodes, EdgeList list, EncodedEdges features = {});
  void set_edges(std::size_t nodes, const NumpyEdges& list, EncodedEdges features = {});
  void set_labels(ClassLabels read);
  void set_features(NodeFeatures values, const DataRequest& data, std::size_t type = 0);
};

// Gathers a graph's relations. With `undirected`, one within a node type gets the reverse edges, one between
// two types gets a reverse relation, and repeats are merged. Where it is empty, each list decides. A relation
// that names its `reverse` always gets that. Edges with features are merged only if their times and features
// are equal.
class RelationLists {
 public:
  explicit RelationLists(std::optional<bool> undirected) : undirected_(undirected) {}

  void add(const Relation& relation, EdgeList edges, const std::optional<std::string>& reverse = {},
           const EncodedEdges& features = {});
  void add_as_is(const Relation& relation, EdgeList edges, EncodedEdges features = {});

  // Sets the graph of `stored`, and its edges' features.
  void build(std::vector<NodeType> types, StoredGraph& stored);

 private:
  std::optional<bool> undirected_;
  std::vector<Relation> relations_;
  std::vector<EdgeList> lists_;
  std::vector<EncodedEdges> features_;
};

// Which of the types the request is for, given those that have labels. Throws ConfigError if that is unclear.
std::size_t choose_target(const DataRequest& data, const std::vector<NodeType>& types,
                          const std::vector<std::size_t>& labelled);

// These throw the DataError for data that no task can use. `what` completes "this data set has ...".
[[noreturn]] void refuse_several_types(const std::string& file, const std::string& what);
[[noreturn]] void refuse_several_graphs(const Place& place);

// The splits that come with a data set.

// Which of `count` stored splits to use, or nothing for a random one. Throws DataError, blaming `file`, if
// data.split.index names none of them.
std::optional<std::size_t> pick_split(const DataRequest& data, std::size_t count, const std::string& file);

// Gathers a split node by node. `stored` must have its labels, and outlive this.
class SplitBuilder {
 public:
  explicit SplitBuilder(const StoredGraph& stored) : stored_(stored), sides_(stored.labels.size()) {}

  // Throws DataError, at `place`, if the node is on another side.
  void add(NodeId node, Split side, FunctionRef<Place()> place);

  // Drops unlabelled nodes with a warning. Throws DataError if none is left for training.
  SplitIds finish(const std::string& file) const;

 private:
  const StoredGraph& stored_;
  Array<Split> sides_;
};

// For a number of nodes that `file` only announces. Throws DataError if it is out of all proportion to the
// edges and other `entries` that are really there.
void check_announced_nodes(const std::string& file, std::size_t nodes, std::size_t entries);

}  // namespace gnntrain
