#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/numpy_features.h"
#include "dataset/formats/ogb_files.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "io/file.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

bool has_several_types(const fs::path& raw) {
  return find_file(raw, "triplet-type-list.csv") || find_file(raw, "edge_index_dict.npz");
}

// OGB keeps this flag in its Python package, not in the download. The split's name tells which set this is.
bool stores_one_direction(const fs::path& folder, bool whole_graphs) {
  const auto has_split = [&](const char* name) { return is_folder(folder / "split" / name); };
  // Of the sets of whole graphs, only the trees of code have a direction.
  if (whole_graphs) return !has_split("project");
  // Products, proteins, ddi and ppa. Of the sets that are split by time, only collab's edges have years.
  return std::ranges::any_of(std::array{"sales_ranking", "species", "target", "throughput"}, has_split) ||
         (has_split("time") && find_file(folder / "raw", "edge_year.csv"));
}

std::size_t bytes_in(const std::optional<fs::path>& file) { return file ? InputFile(*file).size() : 0; }

// Where the links come from a split's files, the rows of the edges' features are not theirs.
StoredGraph read_csv_files(const fs::path& raw, bool undirected, bool is_split_links,
                           const DataRequest& data) {
  const std::size_t nodes =
      ogb::check_node_count(ogb::read_count(require_file(raw, "num-node-list.csv")), raw);
  StoredGraph stored;
  const std::optional<fs::path> labels = find_file(raw, "node-label.csv");
  if (labels && data.use.needs_labels) ogb::read_labels(*labels, nodes, data.use.numeric_labels, stored);
  {
    EdgeList edges = ogb::read_edges(raw, nodes, nodes);
    edges.undirected = undirected;
    if (stored.labels.empty())
      check_announced_nodes(raw.string(), nodes, edges.sources.size() + bytes_in(labels));
    EncodedEdges features =
        is_split_links ? EncodedEdges() : ogb::read_edge_features(raw, "", edges.sources.size(), data);
    stored.set_edges(nodes, std::move(edges), std::move(features));
  }
  if (const auto path = find_file(raw, "node-feat.csv"))
    stored.set_features(ogb::read_features(*path, nodes), data);
  return stored;
}

StoredGraph read_binary_files(const fs::path& raw, bool undirected, bool is_split_links,
                              const DataRequest& data) {
  const NpzFile file(require_file(raw, "data.npz"));
  const std::size_t nodes = ogb::check_node_count(ogb::read_count(file.array("num_nodes_list")), raw);
  StoredGraph stored;
  const std::optional<fs::path> labels = find_file(raw, "node-label.npz");
  if (labels && data.use.needs_labels)
    ogb::read_labels(NpzFile(*labels).array("node_label"), nodes, data.use.numeric_labels, stored);
  {
    const NumpyEdges edges(file.array("edge_index"), nodes, undirected);
    if (stored.labels.empty()) check_announced_nodes(raw.string(), nodes, edges.size() + bytes_in(labels));
    stored.set_edges(nodes, edges,
                     file.has("edge_feat") && !is_split_links
                         ? read_edge_array_features(file.array("edge_feat"), "", edges.size(), data)
                         : EncodedEdges());
  }
  if (file.has("node_feat")) {
    stored.set_features({read_dense_features(file.array("node_feat"), nodes, FeatureUse::in_place)}, data);
  }
  return stored;
}

std::vector<fs::path> list_schemes(const fs::path& folder) {
  std::vector<fs::path> schemes = list_folder(folder / "split");
  std::erase_if(schemes, [](const fs::path& entry) { return !is_folder(entry); });
  return schemes;
}

}  // namespace

bool is_ogb_link_set(const fs::path& folder) {
  return std::ranges::any_of(list_schemes(folder), ogb::holds_links) &&
         !find_file(folder / "raw", "node-label.csv") && !find_file(folder / "raw", "node-label.npz");
}

bool is_ogb_folder(const fs::path& path) {
  const fs::path raw = path / "raw";
  return find_file(raw, "edge.csv") || find_file(raw, "num-node-list.csv") || has_several_types(raw) ||
         (find_file(raw, "data.npz") && is_folder(path / "split")) || find_file(raw, "node-label.npz");
}

StoredGraph read_ogb(const fs::path& folder, const DataRequest& data) {
  const fs::path raw = folder / "raw";

  const bool for_links = data.use.links != LinkUse::none && is_ogb_link_set(folder);
  const std::vector<fs::path> schemes = list_schemes(folder);
  DataRequest splitting = data;
  splitting.use.needs_labels |= for_links;
  const std::optional<std::size_t> scheme = pick_split(splitting, schemes.size(), folder.string());

  const bool undirected = data.undirected.value_or(stores_one_direction(folder, data.use.whole_graphs));
  const bool is_typed = has_several_types(raw);
  StoredGraph stored = data.use.whole_graphs ? ogb::read_graphs(raw, undirected, data)
                       : is_typed            ? read_typed_ogb(raw, data)
                       : find_file(raw, "data.npz")
                           ? read_binary_files(raw, undirected, scheme && for_links, data)
                           : read_csv_files(raw, undirected, scheme && for_links, data);
  if (scheme && for_links) {
    ogb::read_link_scheme(schemes[*scheme], data, stored);
  } else if (scheme && !stored.labels.empty()) {
    const fs::path for_type = schemes[*scheme] / stored.graph.types()[stored.labelled_type].name;
    stored.split = ogb::read_scheme(is_typed && is_folder(for_type) ? for_type : schemes[*scheme], stored);
  }
  stored.split_count = schemes.size();
  return stored;
}

}  // namespace gnntrain
