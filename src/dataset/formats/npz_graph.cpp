#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/numpy_features.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/target_labels.h"

namespace gnntrain {
namespace {

// gnn-benchmark names a matrix's arrays like adj_indptr, and its successors like adj_matrix.indptr.
std::optional<std::string> csr_prefix(const NpzFile& file, const std::string& matrix) {
  for (const std::string& prefix : {matrix + "_", matrix + "_matrix."}) {
    if (file.has(prefix + "indptr")) return prefix;
  }
  return std::nullopt;
}

// Training can do without names, so those that are pickled or ambiguous cost only a warning.
StringIndex read_names(const NpzFile& file, const char* key) {
  if (!file.has(key)) return {};
  try {
    const NpyArray array = file.array(key);
    StringIndex names;
    for (std::size_t i = 0; i < array.size(); ++i) {
      const std::string name = array.element_text(i);
      if (name.find('?') != std::string::npos || names.add(name) != i) {
        spdlog::warn("{}: {} is repeated or not ASCII, so numbers stand for the names", array.name(),
                     quote(name));
        return {};
      }
    }
    return names;
  } catch (const DataError& error) {
    spdlog::warn("{}: {}; numbers stand for the names", error.place().file, error.what());
    return {};
  }
}

void name_classes(const NpzFile& file, std::vector<std::string>& classes) {
  const StringIndex names = read_names(file, "class_names");
  if (std::stod(classes.back()) >= static_cast<double>(names.size())) return;
  for (std::string& name : classes) name = names[std::stoul(name)];
}

EdgeList read_adjacency(const NpzFile& file, const std::string& prefix, std::size_t nodes) {
  const SparseFeatures matrix = read_csr_matrix(file, prefix, nodes);
  if (matrix.width != nodes) {
    throw DataError({file.name()}, fmt::format("the adjacency matrix is {} by {}", nodes, matrix.width),
                    "save a square matrix, with a row and a column for each node");
  }
  EdgeList edges;
  for (NodeId row = 0; row < nodes; ++row) {
    for (std::size_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      if (matrix.values[entry] == 0) continue;
      edges.sources.push_back(row);
      edges.targets.push_back(matrix.columns[entry]);
    }
  }
  if (std::ranges::any_of(matrix.values, [](float value) { return value != 0 && value != 1; })) {
    spdlog::warn("{}: the edges' weights are ignored", file.name());
  }
  return edges;
}

// The format is sparse whatever the content. The bound is that of `sparse_if_mostly_zero`.
NodeFeatures dense_unless_mostly_zero(SparseFeatures sparse, std::size_t nodes) {
  if (4 * sparse.values.size() <= nodes * sparse.width) return {.sparse = std::move(sparse)};
  return {.dense = to_dense(sparse)};
}

StoredGraph read_gnn_benchmark(const NpzFile& file, const std::string& adjacency, const DataRequest& data) {
  StoredGraph stored;
  stored.set_labels(read_class_labels(file.array("labels")));
  name_classes(file, stored.classes);
  const std::size_t nodes = stored.labels.size();
  if (StringIndex ids = read_names(file, "node_names"); ids.size() == nodes)
    stored.nodes().ids = std::move(ids);

  if (const auto prefix = csr_prefix(file, "attr")) {
    stored.set_features(dense_unless_mostly_zero(read_csr_matrix(file, *prefix, nodes), nodes), data);
  } else if (file.has("attr_matrix")) {
    stored.set_features({read_dense_features(file.array("attr_matrix"), nodes, FeatureUse::in_place)}, data);
  }
  EdgeList edges = read_adjacency(file, adjacency, nodes);
  edges.undirected = data.undirected.value_or(false);
  stored.set_edges(nodes, std::move(edges));
  return stored;
}

// Returns how many splits the masks hold.
std::size_t check_masks(const NpyArray& masks, std::size_t nodes) {
  const NpyHeader& header = masks.header();
  if ((header.kind == NpyKind::boolean || header.is_integer()) && header.shape.size() == 2 &&
      header.shape[1] == nodes) {
    return header.shape[0];
  }
  throw DataError({masks.name()}, "the masks are " + header.describe(),
                  fmt::format("save booleans of shape [splits, {}]", nodes));
}

void read_masks(const NpzFile& file, const DataRequest& data, StoredGraph& stored) {
  const std::size_t nodes = stored.labels.size();
  const std::size_t count = stored.split_count = check_masks(file.array("train_masks"), nodes);
  const std::optional<std::size_t> index = pick_split(data, count, file.name());
  if (!index) return;
  SplitBuilder builder(stored);
  for (const auto& [key, side] : {std::pair{"train_masks", Split::train}, std::pair{"val_masks", Split::val},
                                  std::pair{"test_masks", Split::test}}) {
    const NpyArray masks = file.array(key);
    if (check_masks(masks, nodes) != count) {
      throw DataError({masks.name()},
                      fmt::format("there are {} splits, but train_masks has {}", masks.shape()[0], count),
                      "save a mask of each kind for each split");
    }
    const Array<std::uint64_t> values = masks.read_all<std::uint64_t>();
    for (NodeId node = 0; node < nodes; ++node) {
      if (values[masks.header().fortran_order ? node * count + *index : *index * nodes + node] == 0) continue;
      builder.add(node, side, [&] { return Place{masks.name()}; });
    }
  }
  stored.split = builder.finish(file.name());
}

StoredGraph read_heterophilous(const NpzFile& file, const DataRequest& data) {
  StoredGraph stored;
  stored.set_labels(read_labels(file.array("node_labels"), data.use.numeric_labels));
  const std::size_t nodes = stored.labels.size();
  if (file.has("node_features")) {
    stored.set_features({read_dense_features(file.array("node_features"), nodes, FeatureUse::in_place)},
                        data);
  }
  if (file.has("train_masks")) read_masks(file, data, stored);
  const bool undirected = data.undirected.value_or(true);
  stored.set_edges(nodes,
                   NumpyEdges(file.array("edges"), nodes, undirected, NumpyEdges::Square::edge_per_row));
  return stored;
}

}  // namespace

bool is_npz_graph(const std::filesystem::path& path) {
  if (!plain_name(path).ends_with(".npz") || is_folder(path)) return false;
  const NpzFile file(path);
  return file.has("edges") || csr_prefix(file, "adj");
}

StoredGraph read_npz_graph(const std::filesystem::path& path, const DataRequest& data) {
  const NpzFile file(path);
  const auto adjacency = csr_prefix(file, "adj");
  return adjacency ? read_gnn_benchmark(file, *adjacency, data) : read_heterophilous(file, data);
}

}  // namespace gnntrain
