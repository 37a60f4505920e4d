#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <array>
#include <initializer_list>
#include <optional>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "dataset/formats/numpy_edges.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/target_labels.h"
#include "graph/builder.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr const char* kEdgeFile = "edge_index.npy";

// A broken link counts, so that it is reported and not passed over.
bool is_listed(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::optional<fs::path> find_one(const fs::path& folder, std::initializer_list<const char*> names) {
  std::optional<fs::path> found;
  for (const char* name : names) {
    if (!is_listed(folder / name)) continue;
    if (found) {
      throw DataError({folder.string()},
                      fmt::format("both {} and {} are here", found->filename().string(), name),
                      "remove the one that is not meant");
    }
    found = folder / name;
  }
  return found;
}

SplitIds read_split_files(const fs::path& folder, std::span<const std::int32_t> labels, NumpySplits& splits) {
  const std::optional<NpyArray> train(find_one(folder, {"train_idx.npy", "train_mask.npy"}));
  const std::optional<NpyArray> val(
      find_one(folder, {"val_idx.npy", "val_mask.npy", "valid_idx.npy", "valid_mask.npy"}));
  const std::optional<NpyArray> test(find_one(folder, {"test_idx.npy", "test_mask.npy"}));
  if (train) {
    splits.count = count_masks(*train, labels.size());
    return read_split(*train, val, test, labels, splits.index < splits.count ? splits.index : 0);
  }
  if (!val && !test) return {};
  throw DataError({folder.string()}, "the split has no train_idx.npy",
                  "add it, or remove the split's other files to get a random split");
}

std::size_t count_rows(const fs::path& features) {
  std::vector<std::size_t> shape;
  if (features.extension() != ".npz") {
    shape = NpyArray(features).shape();
  } else if (const NpyArray stored = NpzFile(features).array("shape"); stored.header().is_integer()) {
    for (const std::uint64_t length : stored.read_all<std::uint64_t>()) shape.push_back(length);
  }
  if (!shape.empty() && shape[0] > 0 && shape[0] <= kMaxNodes) return shape[0];
  throw DataError({features.string()}, "this is no matrix with a row for each node",
                  "save the features as [nodes, width]");
}

Graph read_graph(const fs::path& path, std::size_t nodes, bool undirected, const MakeGraph& make_graph) {
  const NumpyEdges edges(NpyArray(path), nodes, undirected);
  if (edges.size() == 0) spdlog::warn("{}: there are no edges", path.string());
  if (make_graph) return make_graph(nodes, edges);
  return build_graph({{"node", nodes}}, {{"edge", 0, 0}}, std::array<const EdgeSource*, 1>{&edges});
}

}  // namespace

bool is_numpy_folder(const fs::path& path) { return is_listed(path / kEdgeFile); }

Dataset read_numpy_folder(const fs::path& folder, bool undirected, FeatureUse use, bool with_labels,
                          bool numeric_labels, NumpySplits* splits, const MakeGraph& make_graph) {
  NumpySplits first;
  ClassLabels classes = with_labels ? read_labels(NpyArray(folder / "y.npy"), numeric_labels) : ClassLabels();
  const std::optional<fs::path> x = find_one(folder, {"x.npy", "x.npz"});
  if (!x) {
    throw DataError({folder.string()}, "there is neither x.npy nor x.npz",
                    "save the node features with numpy.save or scipy.sparse.save_npz");
  }

  const std::size_t nodes = with_labels ? classes.labels.size() : count_rows(*x);
  if (!with_labels)
    check_announced_nodes(x->string(), nodes, NpyArray(folder / kEdgeFile).size() / 2 + InputFile(*x).size());

  // Too few labels would pass for bad edges or a bad split, so the features' shape is checked first. Dense
  // values come last, when the space that sorting the edges needs is free again.
  Dataset dataset;
  NodeFeatures& features = dataset.features.emplace_back();
  std::optional<NpyArray> dense;
  if (x->extension() == ".npz") {
    features.sparse = read_sparse_features(NpzFile(*x), nodes);
  } else {
    check_dense_features(dense.emplace(*x), nodes);
  }
  if (with_labels)
    dataset.split = read_split_files(folder, classes.labels, splits != nullptr ? *splits : first);
  dataset.graph = read_graph(folder / kEdgeFile, nodes, undirected, make_graph);
  if (dense) features.dense = read_dense_features(*dense, nodes, use);
  dataset.labels = std::move(classes.labels);
  dataset.classes = std::move(classes.classes);
  dataset.targets = std::move(classes.targets);
  return dataset;
}

}  // namespace gnntrain
