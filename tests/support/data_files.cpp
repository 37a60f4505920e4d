#include "support/data_files.h"

#include "config/config.h"
#include "config/section.h"

namespace gnntrain::testing {
namespace {

struct Root {
  DataConfig data;

  void describe(config::Section& section) { section.section("data", data); }
};

}  // namespace

DataFiles::DataFiles() {
  write("config.yaml",
        "data:\n"
        "  nodes: {path: nodes.csv, label: label}\n"
        "  edges: edges.csv\n"
        "  split: {train: 1, val: 0}\n");
  edges("source,target\n");
}

DataConfig DataFiles::config(const Keys& keys) const {
  config::Source source{(*this / "config.yaml").string()};
  for (const std::string& key : keys) source.overrides.push_back("data." + key);
  Root root;
  config::read(source, root);
  return root.data;
}

std::string DataFiles::data_error(const Keys& keys) const {
  return error_text<DataError>([&] { load(keys); });
}

std::string DataFiles::config_error(const Keys& keys) const {
  return error_text<ConfigError>([&] { validate(config(keys)); });
}

std::string DataFiles::resolved(const Keys& keys) const { return config::to_yaml(Root{config(keys)}); }

Matrix features_of(const Dataset& dataset) {
  const auto& [dense, sparse, embedding] = dataset.features.at(0);
  Matrix rows(dataset.graph.node_count(), std::vector<float>(dense.width + sparse.width));
  for (std::size_t node = 0; node < rows.size(); ++node) {
    for (std::size_t column = 0; column < dense.width; ++column) {
      const std::size_t at = node * dense.width + column;
      rows[node][column] = dense.halves.empty() ? dense.floats[at] : to_float(dense.halves[at]);
    }
    if (sparse.width == 0) continue;
    for (std::size_t entry = sparse.offsets[node]; entry < sparse.offsets[node + 1]; ++entry) {
      rows[node].at(dense.width + sparse.columns[entry]) += sparse.values[entry];
    }
  }
  return rows;
}

std::vector<std::vector<NodeId>> neighbors_of(const Dataset& dataset) {
  std::vector<std::vector<NodeId>> rows;
  for (NodeId node = 0; node < dataset.graph.node_count(); ++node) {
    const auto sources = dataset.graph.adjacency(0).neighbors(node);
    rows.emplace_back(sources.begin(), sources.end());
  }
  return rows;
}

}  // namespace gnntrain::testing
