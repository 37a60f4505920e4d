#include "dataset/formats/layout.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <array>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/readers.h"
#include "io/input_log.h"
#include "io/unpacked_archive.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// How far below data.path a layout may lie. It also ends a cycle of links.
constexpr int kDeepest = 4;

struct Layout {
  const char* name;
  bool (*matches)(const fs::path&);
  StoredGraph (*read)(const fs::path&, const DataRequest&);
};

constexpr std::array kFolderLayouts = {
    Layout{"a NumPy folder", is_numpy_folder, read_numpy_folder},
    Layout{"a TU data set", is_tu_folder, read_tu_folder},
    Layout{"an OGB data set", is_ogb_folder, read_ogb},
    Layout{"a DGL CSV data set", is_dgl_folder, read_dgl_csv},
    Layout{"graph-learn's tables", is_graph_learn_folder, read_graph_learn},
};
constexpr Layout kNpz{"a benchmark's .npz file", is_npz_graph, read_npz_graph};
constexpr Layout kMatrixMarket{"a Matrix Market file", is_matrix_market, read_matrix_market};
constexpr Layout kSnap{"a SNAP edge list", is_snap_list, read_snap_list};

struct Found {
  const Layout* layout = nullptr;
  fs::path path;
};

std::optional<Found> find_file_of(const Layout& layout, const fs::path& folder) {
  std::vector<fs::path> files = list_folder(folder);
  std::erase_if(files, [&](const fs::path& file) { return !layout.matches(file); });
  if (files.empty()) return std::nullopt;
  for (const fs::path& file : files) {
    // SuiteSparse packs NAME/NAME.mtx beside such files as NAME/NAME_coord.mtx.
    if (files.size() == 1 || file.stem() == file.parent_path().filename()) return Found{&layout, file};
  }
  throw DataError({folder.string()},
                  fmt::format("there are {} graphs here, such as {} and {}", files.size(),
                              files[0].filename().string(), files[1].filename().string()),
                  "name one of them, after unpacking it if it is in an archive");
}

std::optional<Found> find_in_folder(const fs::path& folder, int depth, bool takes_text) {
  InputLog::note(InputKind::folder, folder);
  for (const Layout& layout : kFolderLayouts) {
    if (layout.matches(folder)) return Found{&layout, folder};
  }
  for (const Layout* layout : {&kNpz, &kMatrixMarket}) {
    if (auto found = find_file_of(*layout, folder)) return found;
  }
  std::vector<fs::path> inner = list_folder(folder);
  std::erase_if(inner, [](const fs::path& entry) { return !is_folder(entry); });
  if (inner.size() == 1 && depth < kDeepest) {
    if (auto found = find_in_folder(inner[0], depth + 1, takes_text)) return found;
  }
  return takes_text ? find_file_of(kSnap, folder)
                    : std::nullopt;  // Last, since any notes may be named *.txt.
}

std::optional<Found> find_at(const fs::path& path, bool takes_text_in_folders) {
  if (is_folder(path)) return find_in_folder(path, 0, takes_text_in_folders);
  for (const Layout* layout : {&kNpz, &kMatrixMarket, &kSnap}) {
    if (layout->matches(path)) return Found{layout, path};
  }
  return std::nullopt;
}

Found find_layout_of(const fs::path& path) {
  if (auto found = find_at(path, true)) return *std::move(found);
  if (!is_folder(path) && !list_tables(path).empty()) {
    throw DataError({path.string()}, "this file holds tables, and data.path does not say what they are for",
                    "name it in data.nodes and data.edges, or have `gnntrain init` write that");
  }
  throw DataError({path.string()},
                  "this is in no known layout: not a folder with edge_index.npy (NumPy), raw/ (OGB), "
                  "NAME_graph_indicator.txt (TU), "
                  "meta.yaml (DGL) or edge_table (graph-learn), nor a graph in a .npz, .mtx or .txt file",
                  "set data.path to one such data set or its archive, or name tables in data.nodes and "
                  "data.edges");
}

// Names the files that lie beside one that was read, and are of its format.
void warn_of_unread_files(const fs::path& folder, const DataRequest& data) {
  const auto format_of = [](const fs::path& file) { return fs::path(plain_name(file)).extension(); };
  const auto is_of_labels = [](const std::string& name) {
    return name == "y.npy" || name.find("label") != name.npos || name.ends_with("_idx.npy") ||
           name.ends_with("_mask.npy");
  };
  const std::vector<fs::path> entries = list_folder(folder);
  std::set<fs::path> formats;
  for (const fs::path& entry : entries) {
    if (InputLog::has_read(entry)) formats.insert(format_of(entry));
  }
  std::vector<std::string> unread;
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    if (name == "raw" && is_folder(entry)) warn_of_unread_files(entry, data);
    // OGB's num-* files only count what the others hold.
    if (is_folder(entry) || InputLog::has_read(entry) || !formats.contains(format_of(entry)) ||
        format_of(entry) == ".yaml" || name.starts_with("num-") || plain_name(entry).starts_with("readme") ||
        (!data.use.labels_nodes && is_of_labels(name)))
      continue;
    unread.push_back(name);
  }
  if (unread.empty()) return;
  spdlog::warn(
      "{}: these files are not read, and have no effect: {}; to use more, name tables in data.nodes and "
      "data.edges",
      data.path.value().string(), fmt::join(unread, ", "));
}

StoredGraph read_path(const fs::path& path, const DataRequest& data) {
  const Found found = find_layout_of(path);
  spdlog::debug("{}: read as {}", found.path.string(), found.layout->name);
  try {
    StoredGraph stored = found.layout->read(found.path, data);
    if (data.use.saved == nullptr && is_folder(found.path)) warn_of_unread_files(found.path, data);
    return stored;
  } catch (const DataError& error) {
    // The table readers advise keys that cannot be set beside data.path.
    const std::string& fix = error.fix();
    if (fix.find("data.nodes.") == fix.npos && fix.find("data.edges.") == fix.npos) throw;
    throw DataError(error.place(), error.what(),
                    fix + " (to use such keys, name the files in data.nodes and data.edges, not data.path)");
  }
}

}  // namespace

const char* layout_name(const fs::path& path) {
  const std::optional<Found> found = find_at(path, false);
  return found && (found->layout != &kSnap || find_labels(found->path)) ? found->layout->name : nullptr;
}

bool holds_only_edges(const fs::path& path) {
  const std::optional<Found> found = find_at(path, false);
  return found && (found->layout == &kMatrixMarket || found->layout == &kSnap) && !find_labels(found->path);
}

bool holds_link_split(const fs::path& path) {
  const std::optional<Found> found = find_at(path, false);
  return found && found->layout->read == read_ogb && is_ogb_link_set(found->path);
}

std::optional<LabelKind> labels_of_graphs(const fs::path& path) {
  const std::optional<Found> found = find_at(path, false);
  if (found && found->layout->read == read_tu_folder)
    return has_tu_classes(found->path) ? LabelKind::one_class : LabelKind::number;
  const std::optional<fs::path> file = found && found->layout->read == read_ogb
                                           ? find_file(found->path / "raw", "graph-label.csv")
                                           : std::nullopt;
  if (!file) return std::nullopt;
  const SharedTable table = open_layout_table(*file, false, ',');
  bool has_fractions = false;
  table->scan([&](const RowBlock& block) {
    for (const std::string_view cell : block.texts(0))
      has_fractions |=
          std::fmod(parse_number(cell, DecimalMark::point).value_or(0), 1) > 0 || cell.starts_with('-');
  });
  return has_fractions ? LabelKind::number : LabelKind::one_class;
}

StoredGraph read_layout(const DataRequest& data) {
  const fs::path& path = data.path.value();
  if (std::error_code error; !fs::exists(path, error)) {
    throw DataError({path.string()}, error ? error.message() : "there is no such file or folder",
                    "check data.path; in a config file, it is relative to that file");
  }
  if (is_folder(path) || !is_archive_name(path)) return read_path(path, data);

  const UnpackedArchive archive(path);
  try {
    return read_path(archive.folder(), data);
  } catch (const DataError& error) {
    Place place = error.place();
    place.file = archive.with_archive_path(place.file);
    throw DataError(place, archive.with_archive_path(error.what()), archive.with_archive_path(error.fix()));
  }
}

}  // namespace gnntrain
