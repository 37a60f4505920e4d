#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <initializer_list>
#include <optional>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/numpy_edges.h"
#include "dataset/formats/numpy_features.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/target_labels.h"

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

// An index beyond the splits is refused later, by `pick_split`.
void read_split_files(const fs::path& folder, std::size_t index, StoredGraph& stored) {
  const std::optional<NpyArray> train(find_one(folder, {"train_idx.npy", "train_mask.npy"}));
  const std::optional<NpyArray> val(
      find_one(folder, {"val_idx.npy", "val_mask.npy", "valid_idx.npy", "valid_mask.npy"}));
  const std::optional<NpyArray> test(find_one(folder, {"test_idx.npy", "test_mask.npy"}));
  if (train) {
    stored.split_count = count_masks(*train, stored.labels.size());
    stored.split = read_split(*train, val, test, stored.labels, index < stored.split_count ? index : 0);
  } else if (val || test) {
    throw DataError({folder.string()}, "the split has no train_idx.npy",
                    "add it, or remove the split's other files to get a random split");
  }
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

void read_edge_index(const fs::path& folder, std::size_t nodes, const DataRequest& data,
                     StoredGraph& stored) {
  const NumpyEdges edges(NpyArray(folder / kEdgeFile), nodes, data.undirected.value_or(false));
  if (edges.size() == 0) spdlog::warn("{}: there are no edges", (folder / kEdgeFile).string());
  const std::optional<fs::path> features =
      data.reads_edge_features("") ? find_file(folder, "edge_attr.npy") : std::nullopt;
  stored.set_edges(
      nodes, edges,
      features ? read_edge_array_features(NpyArray(*features), "", edges.size(), data) : EncodedEdges());
}

FeatureUse use_of_features(const DataRequest& data) {
  if (data.normalize != Normalize::none || data.feature_dtype == FeatureDtype::float16)
    return FeatureUse::copied;
  return data.use.checks_features ? FeatureUse::in_place : FeatureUse::unread;
}

}  // namespace

bool is_numpy_folder(const fs::path& path) { return is_listed(path / kEdgeFile); }

StoredGraph read_numpy_folder(const fs::path& folder, const DataRequest& data) {
  const bool with_labels = data.use.needs_labels;
  StoredGraph stored;
  if (with_labels) stored.set_labels(read_labels(NpyArray(folder / "y.npy"), data.use.numeric_labels));
  const std::optional<fs::path> x = find_one(folder, {"x.npy", "x.npz"});
  if (!x) {
    throw DataError({folder.string()}, "there is neither x.npy nor x.npz",
                    "save the node features with numpy.save or scipy.sparse.save_npz");
  }

  const std::size_t nodes = with_labels ? stored.labels.size() : count_rows(*x);
  if (!with_labels)
    check_announced_nodes(x->string(), nodes, NpyArray(folder / kEdgeFile).size() / 2 + InputFile(*x).size());

  // Too few labels would pass for bad edges or a bad split, so the features' shape is checked first. Dense
  // values come last, when the space that sorting the edges needs is free again.
  NodeFeatures features;
  std::optional<NpyArray> dense;
  if (x->extension() == ".npz") {
    features.sparse = read_sparse_features(NpzFile(*x), nodes);
  } else {
    check_dense_features(dense.emplace(*x), nodes);
  }
  if (with_labels) read_split_files(folder, data.split ? data.split->index.value_or(0) : 0, stored);
  read_edge_index(folder, nodes, data, stored);
  if (dense) features.dense = read_dense_features(*dense, nodes, use_of_features(data));
  stored.set_features(std::move(features), data);
  return stored;
}

}  // namespace gnntrain
