#include "dataset/formats/ogb_files.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/target_labels.h"

namespace gnntrain::ogb {
namespace {

namespace fs = std::filesystem;

std::size_t only_count(std::span<const std::uint64_t> counts, const std::string& file) {
  if (counts.size() > 1) refuse_several_graphs({file});
  if (counts.empty()) throw DataError({file}, "there is no count here", "download the data set again");
  return counts[0];
}

}  // namespace

Array<std::uint32_t> read_counts(const fs::path& path) {
  const auto table = open_number_columns(path, 1);
  Array<std::uint32_t> counts;
  table->scan([&](const RowBlock& block) { append_numbers(*table, block, 0, kMaxNodes + 1, counts); });
  return counts;
}

std::size_t read_count(const fs::path& path) {
  const Array<std::uint32_t> counts = read_counts(path);
  return only_count(std::vector<std::uint64_t>(counts.begin(), counts.end()), path.string());
}

std::size_t read_count(const NpyArray& array) {
  if (!array.header().is_integer()) {
    throw DataError({array.name()}, "the counts are " + array.header().describe(), "save them as integers");
  }
  return only_count(array.read_all<std::uint64_t>(), array.name());
}

std::size_t check_node_count(std::size_t nodes, const fs::path& raw) {
  if (nodes > 0 && nodes <= kMaxNodes) return nodes;
  throw DataError({raw.string()}, fmt::format("the data set lists {} nodes", nodes),
                  fmt::format("use between 1 and {}", kMaxNodes));
}

void read_labels(const fs::path& path, std::size_t nodes, bool numeric, StoredGraph& stored) {
  const auto table = open_label_table(path);
  stored.set_labels(read_label_table(*table, numeric));
  check_row_count(path.string(), stored.labels.size(), nodes, stored.graphs.count() > 0 ? "graphs" : "nodes");
}

void read_labels(const NpyArray& labels, std::size_t nodes, bool numeric, StoredGraph& stored) {
  stored.set_labels(gnntrain::read_labels(labels, numeric));
  check_row_count(labels.name(), stored.labels.size(), nodes, "nodes");
}

EdgeList read_edges(const fs::path& folder, std::size_t sources, std::size_t targets) {
  const fs::path path = require_file(folder, "edge.csv");
  EdgeList edges = read_edge_columns(*open_number_columns(path, 2), sources, targets);
  if (const auto listed = find_file(folder, "num-edge-list.csv")) {
    check_row_count(path.string(), edges.sources.size(), read_count(*listed), "edges");
  }
  return edges;
}

NodeFeatures read_features(const fs::path& path, std::size_t rows, const char* what) {
  DenseFeatures dense = read_matrix(*open_bare_table(path));
  check_row_count(path.string(), dense.floats.size() / std::max<std::size_t>(dense.width, 1), rows, what);
  return sparse_if_mostly_zero(std::move(dense));
}

EncodedEdges read_edge_features(const fs::path& folder, const std::string& relation, std::size_t edges,
                                const DataRequest& data) {
  const auto path = find_file(folder, "edge-feat.csv");
  if (!path) return {};
  return edge_matrix(data, relation, edges, [&] { return read_features(*path, edges, "edges"); });
}

SplitIds read_scheme(const fs::path& scheme, const StoredGraph& stored) {
  if (holds_links(scheme)) {
    throw DataError({scheme.string()}, "this split is a pickle, which gnntrain reads only for links",
                    "save its node numbers as train.csv, valid.csv and test.csv, or set data.split.train to "
                    "get a random split");
  }
  if (find_file(scheme, "split_dict.pt") || find_file(scheme, "train.pt"))
    spdlog::warn("{}: the pickled split is ignored in favour of the CSV files", scheme.string());
  SplitBuilder builder(stored);
  for (const auto& [name, side] : {std::pair{"train.csv", Split::train}, std::pair{"valid.csv", Split::val},
                                   std::pair{"test.csv", Split::test}}) {
    const auto table = open_number_columns(require_file(scheme, name), 1);
    table->scan([&, side = side](const RowBlock& block) {
      Array<NodeId> members;
      append_numbers(*table, block, 0, stored.labels.size(), members);
      for (std::size_t i = 0; i < members.size(); ++i) {
        builder.add(members[i], side, [&] { return table->place(block.first_row() + i); });
      }
    });
  }
  return builder.finish(scheme.string());
}

}  // namespace gnntrain::ogb
