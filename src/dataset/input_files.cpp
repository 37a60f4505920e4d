#include "dataset/input_files.h"

#include "base/error.h"
#include "dataset/table_schema.h"
#include "io/compression.h"
#include "io/table_files.h"

namespace gnntrain {

namespace fs = std::filesystem;

std::vector<fs::path> input_files(const DataConfig& data) {
  std::vector<fs::path> files;
  const auto add = [&](const std::vector<fs::path>& paths) {
    for (const fs::path& path : paths) {
      try {
        for (const fs::path& file : table_files({&path, 1})) files.push_back(archive_of(file).value_or(file));
      } catch (const DataError&) {
        continue;  // It is for whoever reads the table to complain.
      }
    }
  };
  if (data.pairs) add(data.pairs->path);
  if (data.graphs) add(data.graphs->path);
  if (const std::optional<RowsConfig>& rows = data.rows) {
    for (const auto* paths : {&rows->path, &rows->train, &rows->val, &rows->test}) add(*paths);
  }
  if (data.path) {
    // A layout's folder may hold the user's outputs too.
    if (std::error_code ignored; !fs::is_directory(*data.path, ignored)) add({*data.path});
    for (const char* name : {"x.npy", "y.npy", "edge_index.npy", "edge_attr.npy"}) add({*data.path / name});
  } else if (data.has_graph()) {
    const TableSchema schema = schema_of(data);
    for (const TableSchema::Nodes& nodes : schema.nodes) {
      add(nodes.config->path);
      for (const JoinConfig& join : nodes.config->join) add(join.path);
      if (nodes.config->feature_file) add({*nodes.config->feature_file});
    }
    for (const TableSchema::Edges& edges : schema.edges) {
      for (const auto* paths : {&edges.config->path, &edges.config->val, &edges.config->test}) add(*paths);
    }
  }
  return files;
}

}  // namespace gnntrain
