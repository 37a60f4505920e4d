// OGB's sets of whole graphs. Each graph numbers its own nodes from 0, and the files list graph after graph.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "dataset/formats/graph_sets.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/ogb_files.h"
#include "io/file.h"

namespace gnntrain::ogb {
namespace {

std::size_t total_of(const Array<std::uint32_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::size_t{0});
}

// Numbers the ends through the whole set.
EdgeList read_graphs_edges(const std::filesystem::path& raw, const Array<std::uint32_t>& nodes) {
  const std::filesystem::path list = require_file(raw, "num-edge-list.csv");
  const Array<std::uint32_t> counts = read_counts(list);
  check_row_count(list.string(), counts.size(), nodes.size(), "graphs");
  const SharedTable table = open_number_columns(require_file(raw, "edge.csv"), 2);
  EdgeList edges = read_edge_columns(*table, kMaxNodes, kMaxNodes);
  check_row_count(table->file(), edges.sources.size(), total_of(counts), "edges");
  NodeId first = 0;
  for (std::size_t graph = 0, edge = 0; graph < nodes.size(); first += nodes[graph++]) {
    for (const std::size_t end = edge + counts[graph]; edge < end; ++edge) {
      if (const NodeId node = std::max(edges.sources[edge], edges.targets[edge]); node >= nodes[graph])
        throw DataError(
            table->place(edge),
            fmt::format("this edge names the node {}, but its graph, {}, has {} nodes", node, graph,
                        nodes[graph]),
            "number each graph's nodes from 0, and check num-node-list.csv and num-edge-list.csv");
      edges.sources[edge] += first;
      edges.targets[edge] += first;
    }
  }
  return edges;
}

}  // namespace

StoredGraph read_graphs(const std::filesystem::path& raw, bool undirected, const DataRequest& data) {
  if (!find_file(raw, "num-node-list.csv"))
    throw DataError(
        {raw.string()},
        "whole graphs are read from OGB's CSV files for one type of node, and there is no num-node-list.csv",
        "name tables in data.graphs, data.nodes and data.edges, in place of data.path");
  const Array<std::uint32_t> counts = read_counts(require_file(raw, "num-node-list.csv"));
  const std::size_t nodes = check_node_count(total_of(counts), raw);
  EdgeList edges = read_graphs_edges(raw, counts);
  const std::size_t rows = edges.sources.size();
  edges.undirected = undirected;

  StoredGraph stored;
  if (const auto path = find_file(raw, "node-feat.csv")) {
    stored.nodes().features =
        read_layout_columns(*path, "node", FeatureType::automatic, nodes, data.saved_type(""));
  } else {
    check_announced_nodes(raw.string(), nodes, rows);
  }
  EncodedEdges features;
  if (const auto path = find_file(raw, "edge-feat.csv"); path && data.reads_edge_features(""))
    features = join_edge_parts(
        read_layout_columns(*path, "edge", FeatureType::automatic, rows, data.saved_edges("")), rows, data);
  stored.set_edges(nodes, std::move(edges), std::move(features));

  NodeGraphs graphs(1);
  for (NodeId graph = 0; graph < counts.size(); ++graph)
    std::fill_n(std::back_inserter(graphs[0]), counts[graph], graph);
  group_nodes(graphs, counts.size(), raw.string(), stored);
  if (data.use.needs_labels)
    read_labels(require_file(raw, "graph-label.csv"), counts.size(), data.use.numeric_labels, stored);
  return stored;
}

}  // namespace gnntrain::ogb
