#include "dataset/layouts/label_file.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "dataset/first_row.h"
#include "dataset/layouts/layout_files.h"
#include "dataset/node_columns.h"
#include "dataset/open_table.h"

namespace gnntrain {

namespace fs = std::filesystem;

std::optional<fs::path> find_labels(const fs::path& edges) {
  const std::string stem = fs::path(plain_name(edges)).stem().string();
  std::optional<fs::path> found;
  for (const fs::path& entry : list_folder(edges.has_parent_path() ? edges.parent_path() : ".")) {
    const std::string name = plain_name(entry);
    const bool belongs = name.starts_with(stem) && name.find_first_of("-_.", stem.size()) == stem.size();
    if (!belongs || !is_label_file(entry) || (found && plain_name(*found) == name)) continue;
    if (found) {
      throw DataError({edges.string()},
                      fmt::format("the labels could be in {} or in {}", found->filename().string(),
                                  entry.filename().string()),
                      "move the one that is not meant");
    }
    found = entry;
  }
  return found;
}

bool is_label_file(const fs::path& path) {
  const fs::path name = plain_name(path);
  return name.string().ends_with("labels") || name.stem().string().ends_with("labels");
}

void read_labels_beside(const fs::path& edges, NewNodes new_nodes, StoredGraph& stored) {
  const std::optional<fs::path> path = find_labels(edges);
  if (!path) return;
  spdlog::info("{}: the labels are read from here", path->string());
  TableConfig config;
  config.path = {*path};
  const auto table = open_table(config, {"data.nodes", {}, judge_node_row});
  if (table->names().size() != 2) {
    throw DataError({path->string()}, fmt::format("this file has {} columns, not 2", table->names().size()),
                    "write a node's id and its class on each line");
  }
  IdReader id_reader(*table, 0, IdType::text);
  LabelReader label_reader(*table, 1);
  table->scan([&](const RowBlock& block) {
    id_reader.add(block);
    label_reader.add(block);
  });
  const StringIndex listed = id_reader.finish("data.nodes");
  ClassLabels rows = label_reader.finish();

  Array<std::int32_t> labels(stored.nodes().ids.size());
  std::ranges::fill(labels, kUnlabelled);
  for (std::size_t row = 0; row < listed.size(); ++row) {
    const std::size_t node = stored.nodes().ids.add(listed[row]);
    if (node == labels.size()) {
      if (new_nodes == NewNodes::refused) {
        throw DataError(table->place(row),
                        fmt::format("the id {} is no node of {}", quote(listed[row]), edges.string()),
                        fmt::format("number the nodes from 1 to {}, as the matrix does", labels.size()));
      }
      labels.push_back(kUnlabelled);
    }
    labels[node] = rows.labels[row];
  }
  stored.set_labels({std::move(labels), std::move(rows.classes)});
}

}  // namespace gnntrain
