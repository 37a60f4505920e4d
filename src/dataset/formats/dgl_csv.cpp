#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <yaml-cpp/yaml.h>

#include <optional>
#include <utility>

#include "dataset/edge_table.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/node_table.h"
#include "io/text_file.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSeeDgl = "write the file as DGL's CSVDataset takes it";

// What meta.yaml says of one graph, with one type of node and one of edge.
struct DglMeta {
  std::filesystem::path nodes;
  std::filesystem::path edges;
  char separator = ',';
  std::string node_id;
  std::string graph_id;
  std::string source;
  std::string target;
};

Place place_of(const std::string& file, const YAML::Mark& mark) {
  return {file, static_cast<std::size_t>(mark.line + 1), static_cast<std::size_t>(mark.column + 1)};
}

std::string text_of(const YAML::Node& map, const char* key, const char* fallback) {
  const YAML::Node value = map[key];
  return !value || value.IsNull() ? fallback : value.as<std::string>();
}

YAML::Node only_entry(const YAML::Node& root, const char* key, const std::string& file) {
  const YAML::Node list = root.IsMap() && root[key] ? root[key] : YAML::Node();
  if (!list.IsSequence() || list.size() == 0 || !list[0].IsMap() ||
      text_of(list[0], "file_name", "").empty()) {
    throw DataError({file}, fmt::format("there is no list {} whose entry has a file_name", key), kSeeDgl);
  }
  if (list.size() > 1) refuse_several_types(file, fmt::format("{} types in {}", list.size(), key));
  return list[0];
}

DglMeta parse(const std::string& text, const std::filesystem::path& path) {
  const std::string file = path.string();
  const YAML::Node root = YAML::Load(text);
  const YAML::Node nodes = only_entry(root, "node_data", file);
  const YAML::Node edges = only_entry(root, "edge_data", file);
  std::string separator = text_of(root, "separator", ",");
  if (separator == "\\t") separator = "\t";  // pandas reads it as a regular expression.
  if (separator.size() != 1) {
    throw DataError(place_of(file, root["separator"].Mark()), "the separator is " + quote(separator),
                    "use one character");
  }
  return {path.parent_path() / text_of(nodes, "file_name", ""),
          path.parent_path() / text_of(edges, "file_name", ""),
          separator[0],
          text_of(nodes, "node_id_field", "node_id"),
          text_of(nodes, "graph_id_field", "graph_id"),
          text_of(edges, "src_id_field", "src_id"),
          text_of(edges, "dst_id_field", "dst_id")};
}

DglMeta read_dgl_meta(const std::filesystem::path& path) {
  const SharedArray<char> text = read_text(path, std::string(kDetectEncoding), "data.nodes.encoding");
  try {
    return parse({text.begin(), text.end()}, path);
  } catch (const YAML::Exception& error) {
    throw DataError(place_of(path.string(), error.mark), "cannot read this YAML: " + error.msg, kSeeDgl);
  }
}

struct Mask {
  std::size_t column = 0;
  Split side = Split::none;
};

template <class Config>
Config table_at(const fs::path& path, const DglMeta& meta) {
  Config config;
  config.path = {path};
  config.format.header = true;
  config.format.separator = meta.separator;
  return config;
}

void check_one_graph(const Table& table, const DglMeta& meta) {
  const auto column = table.find(meta.graph_id);
  if (!column) return;
  std::optional<std::string> first;
  table.scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (!first) first = block.texts(*column)[i];
      if (*first != block.texts(*column)[i]) refuse_several_graphs(table.place(block.first_row() + i));
    }
  });
}

std::string find_label(const Table& table, bool is_needed) {
  for (const char* name : {"label", "labels", "y"}) {
    if (const auto column = table.find(name)) return table.names()[*column];
  }
  if (!is_needed) return {};
  throw DataError({table.file()}, "there is no column 'label'",
                  "rename the column of classes, or name the tables in data.nodes and data.edges");
}

// DGL gives columns no roles, so these go by the names that its own data sets use.
std::vector<std::pair<std::string, FeatureConfig>> find_features(const Table& table, const DglMeta& meta,
                                                                 const std::string& label) {
  std::vector<std::pair<std::string, FeatureConfig>> vectors;
  std::vector<std::pair<std::string, FeatureConfig>> others;
  for (const std::string& name : table.names()) {
    const std::string folded = fold_name(name);
    const bool is_id = folded == fold_name(meta.node_id) || folded == fold_name(meta.graph_id);
    const bool is_unnamed = folded.empty() || folded.starts_with("unnamed");
    if (is_id || is_unnamed || name == label || folded.ends_with("_mask")) continue;
    if (folded.starts_with("feat")) {
      vectors.emplace_back(name, FeatureConfig{FeatureType::vector});
    } else {
      others.emplace_back(name, FeatureConfig());
    }
  }
  if (vectors.empty()) return others;
  for (const auto& other : others)
    spdlog::warn("{}: column {} is ignored; to use it, name the tables in data.nodes and data.edges",
                 table.file(), quote(other.first));
  return vectors;
}

std::vector<Mask> find_masks(const Table& table) {
  std::vector<Mask> masks;
  for (const auto& [name, side] :
       {std::pair{"train_mask", Split::train}, std::pair{"val_mask", Split::val},
        std::pair{"valid_mask", Split::val}, std::pair{"test_mask", Split::test}}) {
    if (const auto column = table.find(name)) masks.push_back({*column, side});
  }
  return masks;
}

SplitIds read_masks(const Table& table, std::span<const Mask> masks, const StoredGraph& stored) {
  SplitBuilder builder(stored);
  table.scan([&](const RowBlock& block) {
    for (const Mask& mask : masks) {
      for (std::size_t i = 0; i < block.size(); ++i) {
        const std::size_t row = block.first_row() + i;
        const std::string_view cell = block.texts(mask.column)[i];
        const double value = cell.empty() ? 0 : parse_number(cell, DecimalMark::point).value_or(-1);
        if (value != 0 && value != 1) {
          throw DataError(table.place(row),
                          fmt::format("{} has {}", table.describe(mask.column), quote(cell)),
                          "write True or False");
        }
        if (value == 1) builder.add(static_cast<NodeId>(row), mask.side, [&] { return table.place(row); });
      }
    }
  });
  return builder.finish(table.file());
}

StoredGraph read_nodes(const DglMeta& meta, const DataRequest& data) {
  auto config = table_at<NodeTableConfig>(meta.nodes, meta);
  const auto table = open_table(config, {"data.nodes", {meta.node_id}});
  if (!table->find(meta.node_id)) {
    throw DataError({table->file()}, fmt::format("there is no column {}", quote(meta.node_id)),
                    "check the header, and node_id_field and separator in meta.yaml");
  }
  check_one_graph(*table, meta);
  const std::string label = find_label(*table, data.use.needs_labels);
  const std::vector<Mask> masks = find_masks(*table);
  const bool wants_split = pick_split(data, masks.empty() ? 0 : 1, table->file()).has_value();

  config.decimal = DecimalMark::point;
  config.id = meta.node_id;
  if (data.use.needs_labels) config.label = {label};
  config.features = find_features(*table, meta, label);
  NodeTable nodes = read_node_table(config,
                                    {data.normalize, data.use.needs_labels, data.saved_type(""),
                                     data.use.numeric_labels, nullptr, false, data.trained_classes()},
                                    "data.nodes");
  StoredGraph stored;
  stored.nodes() = {std::move(nodes.ids), std::move(nodes.features)};
  if (!data.use.needs_labels) return stored;
  stored.set_labels({std::move(nodes.labels), std::move(nodes.classes), std::move(nodes.targets)});
  // DGL's labels are numbers, so a word among them is a damaged cell and no class.
  if (stored.targets.kind == LabelKind::one_class && parse_number(stored.classes.front(), DecimalMark::point))
    read_class_column(*table, *table->find(label));
  if (wants_split) stored.split = read_masks(*table, masks, stored);
  return stored;
}

}  // namespace

bool is_dgl_folder(const fs::path& path) { return find_file(path, "meta.yaml").has_value(); }

StoredGraph read_dgl_csv(const fs::path& folder, const DataRequest& data) {
  const DglMeta meta = read_dgl_meta(require_file(folder, "meta.yaml"));
  StoredGraph stored = read_nodes(meta, data);
  auto config = table_at<EdgeTableConfig>(meta.edges, meta);
  config.source = meta.source;
  config.target = meta.target;
  SharedTable table;
  EdgeList edges =
      read_edge_table(config, {stored.nodes().ids}, {stored.nodes().ids}, "data.edges", nullptr, &table);
  config.decimal = DecimalMark::point;
  for (const std::string& name : table->names()) {
    if (fold_name(name).starts_with("feat")) config.features.value().emplace_back(name, FeatureConfig());
  }
  EncodedEdges features = read_edge_features(data, "", table, config, "data.edges", nullptr, edges);
  edges.undirected = data.undirected.value_or(false);
  stored.set_edges(stored.nodes().ids.size(), std::move(edges), std::move(features));
  return stored;
}

}  // namespace gnntrain
