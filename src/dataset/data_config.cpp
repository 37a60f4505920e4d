#include "dataset/data_config.h"

#include <fmt/core.h>

#include <functional>

#include "config/section.h"
#include "dataset/table_schema.h"
#include "table/time_span.h"

namespace gnntrain {
namespace {

void validate_source(const DataConfig& data, bool labels_nodes) {
  const bool has_nodes = data.nodes || data.node_types;
  const bool has_edges = data.edges || data.edge_types;
  const bool has_table = has_nodes || has_edges;
  if (data.path && has_table) {
    throw ConfigError(data.origin.of("path"), "data.path is set, and so is a table",
                      "keep either data.path, or data.nodes and data.edges; null unsets a key");
  }
  if (!data.path && !has_table) {
    throw ConfigError(data.origin.of("path"), "the config names no data",
                      "set data.path to a data set, or data.nodes and data.edges to tables");
  }
  if (has_nodes && !has_edges) {
    throw ConfigError(data.origin.of("nodes"), "there is a node table, but no edge table",
                      data.nodes ? "set data.edges.path"
                                 : "list the edge tables in data.edge_types, or a table's foreign_keys");
  }
  if (has_edges && !has_nodes && labels_nodes) {
    throw ConfigError(data.origin.of("edges"), "there is an edge table, but no node table",
                      "set data.nodes.path to a table of the nodes' ids, labels and features, or task.type "
                      "to link_prediction");
  }
}

void validate_split_times(const SplitConfig& split, const config::Origin& origin) {
  const SplitConfig usual;
  if (split.val_from && split.test_from && split.by == SplitBy::time && !split.index &&
      split.train == usual.train && split.val == usual.val)
    return;
  throw ConfigError(
      origin.of(split.val_from ? "split.val_from" : "split.test_from"),
      "data.split.val_from and data.split.test_from go together, with `by: time` and without shares",
      "write it as {by: time, val_from: 2024-03-01, test_from: 2024-04-01}");
}

}  // namespace

void SplitConfig::describe(config::Section& section) {
  section.help(
      "Unless index is set, a split of the labelled nodes, the rows or the links, which replaces any that "
      "the data "
      "has. In a random one, a side depends only on the ids and the seed, so the shares are approximate. The "
      "rest is for testing.");
  section.choice("by", by, {{"random", SplitBy::random}, {"time", SplitBy::time}})
      .help(
          "With `time`, the earliest examples are for training and the latest for testing. Those of one time "
          "stay together. It is the default where nodes or rows with times are the examples, and the shares "
          "are then 0.7 and 0.15 if data.split is not set.");
  section.choice("per", per_source, {{"all", false}, {"source", true}})
      .help(
          "For links that are split by time. With `source`, each source's latest links are held out, and the "
          "times hide no edge.");
  section.custom("val_from", val_from, kInstantSpelling, instant_spelled, std::identity())
      .help("With `test_from`, in place of shares: the time at which validation starts.");
  section.custom("test_from", test_from, kInstantSpelling, instant_spelled, std::identity())
      .help("The time at which the test starts.");
  section.field("train", train)
      .at_least(0)
      .at_most(1)
      .help("The share for training. With 0, `eval` scores all of some new examples.");
  section.field("val", val).at_least(0).below(1).help("The share for validation.");
  section.field("index", index)
      .help("Use this one of the data's own splits, counted from 0, in place of shares.");
}

void DataConfig::describe(config::Section& section) {
  section.help("The graph: a data set in a known layout, or a node table and an edge table.").origin(origin);
  section.field("path", path)
      .help(
          "A folder, a file, or a zip or tar archive. Its layout is detected: NumPy files (edge_index.npy, "
          "x.npy or x.npz, y.npy), OGB, TU, DGL's CSV, graph-learn's tables, a gnn-benchmark or "
          "heterophilous "
          ".npz file, Matrix Market, or a SNAP edge list.");
  section.field("undirected", undirected)
      .none_is("auto")
      .needs(config::Need::graph)
      .help(
          "Add the reverse of each edge and merge repeats. With auto, edges stay as they are given, unless "
          "the layout says that they are undirected.");
  section
      .choice("normalize", normalize,
              {{"none", Normalize::none}, {"row", Normalize::row}, {"standard", Normalize::standard}})
      .needs(config::Need::graph)
      .help(
          "Rescale each feature matrix and vector column: row makes a row's absolute values sum to 1, and "
          "standard gives each column mean 0 and deviation 1. Sparse columns are not centred.");
  section
      .choice("feature_dtype", feature_dtype,
              {{"float32", FeatureDtype::float32}, {"float16", FeatureDtype::float16}})
      .needs(config::Need::dense_features)
      .help("How dense features are stored. float16 halves their memory; arithmetic stays float32.");
  section.field("pca", pca)
      .at_least(1)
      .at_most(4096)
      .help(
          "Replace the features by this many of their principal components, fitted on all nodes and saved "
          "with the model. Node types with fewer features keep theirs.");
  section.section("split", split)
      .none_is("auto")
      .help("With auto, the data's own split, or a random one with the default shares if it has none.");
  section.field("cache", cache).help("Import the data once, and map it from `cache_dir` until it changes.");
  section.field("cache_dir", cache_dir)
      .none_is("auto")
      .needs(config::Need::cache)
      .help(
          "The cache's folder, which jobs may share. auto is gnntrain/data in XDG_CACHE_HOME or in "
          "~/.cache.");
  section.section("nodes", nodes)
      .help(
          "The node table, in place of path. Link prediction can do without: the nodes are then those that "
          "the edges name.");
  section.section("edges", edges).help("The edge table, which goes with the node table.");
  section.entries("node_types", node_types)
      .help(
          "In place of nodes: a table for each type of node, by name. A type without a path has the nodes "
          "that its edges name.");
  section.entries("edge_types", edge_types)
      .help(
          "In place of edges: a table for each type of edge, by name. With undirected, one that joins two "
          "node types gains NAME_reverse. An entry named as the edge type of a foreign key has no path, and "
          "gives that type a weight, a time or another reverse.");
  section.field("edge_features", edge_features)
      .help(
          "Whether the model reads the edges' features, which a table lists or a layout has, and with "
          "model.time_encoding their ages.");
  section.section("graphs", graphs)
      .help(
          "The examples of graph_classification and graph_regression, a row for each graph. The node tables "
          "name their `graph`.");
  section.section("rows", rows)
      .help(
          "The examples of row_classification and row_regression. A graph is then needed only for its "
          "`nodes`.");
  section.section("forecast", forecast)
      .help("In place of labels: makes them from what a timed table holds next.");
  section.section("pairs", pairs)
      .help(
          "A table of pairs of nodes for `gnntrain predict` to score, with a model for link prediction. "
          "--pairs sets its path.");
}

DataConfig DataConfig::graph() const {
  DataConfig graph = *this;
  graph.rows.reset();
  graph.split.reset();
  return graph;
}

void validate(const DataConfig& data, bool labels_nodes) {
  if (data.has_graph() || !data.rows) validate_source(data, labels_nodes);
  if (data.has_graph() && !data.path) validate(schema_of(data), labels_nodes);
  if (data.graphs) validate(*data.graphs, "data.graphs");
  if (data.pairs) validate(*data.pairs, "data.pairs");
  if (data.forecast) validate(*data.forecast);
  if (data.split && (data.split->val_from || data.split->test_from))
    validate_split_times(*data.split, data.origin);
  if (data.split && data.split->per_source && (data.split->by != SplitBy::time || data.split->val_from)) {
    throw ConfigError(data.origin.of("split.per"), "data.split.per goes with `by: time` and with shares",
                      "write it as {by: time, per: source, train: 0.8, val: 0.1}");
  }
  // A saved config spells out the default shares, so only other values are a contradiction.
  if (const SplitConfig usual;
      data.split && data.split->index && (data.split->train != usual.train || data.split->val != usual.val)) {
    throw ConfigError(data.origin.of("split.index"), "data.split has both an index and shares",
                      "keep index for one of the data's own splits, or train and val for a random one");
  }
  constexpr double kRounding = 1e-9;
  if (data.split && data.split->train + data.split->val > 1 + kRounding) {
    throw ConfigError(
        data.origin.of(data.origin.has("split.val") ? "split.val" : "split.train"),
        fmt::format("data.split.train is {} and data.split.val is {}, which is more than all nodes",
                    data.split->train, data.split->val),
        "make them add up to at most 1; the rest is for testing");
  }
}

}  // namespace gnntrain
