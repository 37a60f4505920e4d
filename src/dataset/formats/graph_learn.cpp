#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <cmath>
#include <optional>
#include <utility>

#include "dataset/edge_table.h"
#include "dataset/formats/layout_files.h"
#include "dataset/formats/number_table.h"
#include "dataset/formats/readers.h"
#include "dataset/formats/stored_graph.h"
#include "dataset/node_columns.h"

namespace gnntrain {
namespace {

namespace fs = std::filesystem;

// A letter for each column's type: i, f or s. graph-learn goes by these and never by the names.
std::string column_types(const Table& table) {
  std::string letters;
  for (const std::string& name : table.names()) {
    const std::size_t colon = name.find(':');
    const std::string type = colon == std::string::npos ? "" : fold_name(name.substr(colon + 1));
    if (type == "int" || type == "int32" || type == "int64" || type == "long") {
      letters += 'i';
    } else if (type == "float" || type == "double") {
      letters += 'f';
    } else if (type == "string") {
      letters += 's';
    } else {
      throw DataError({table.file()}, fmt::format("the header has {}, which is not name:type", quote(name)),
                      "start the file with a line such as id:int64, label:int32 and feature:string, with a "
                      "tab between columns");
    }
  }
  return letters;
}

struct NodeColumns {
  std::optional<std::size_t> label;
  std::optional<std::size_t> attributes;
};

NodeColumns find_node_columns(const Table& table) {
  const std::string types = column_types(table);
  std::size_t at = 0;
  const auto take = [&](char type) { return types[at] == type ? std::optional(at++) : std::nullopt; };
  const bool has_id = take('i').has_value();
  take('f');
  const NodeColumns columns{take('i'), take('s')};
  if (has_id && at == types.size()) return columns;
  throw DataError({table.file()}, "the header's types are not those of a node table",
                  "use id:int64, then any of weight:float, label:int32 and feature:string, in this order");
}

DenseFeatures read_attributes(const Table& table, std::size_t column) {
  Array<float> floats;
  std::size_t width = 0;
  table.scan([&](const RowBlock& block) {
    std::size_t row = block.first_row();
    for (const std::string_view cell : block.texts(column)) {
      std::size_t count = 0;
      for (std::size_t at = 0; at <= cell.size(); ++count) {
        const std::string_view text = cell.substr(at, cell.find(':', at) - at);
        at += text.size() + 1;
        // A comma lists the members of a set, so "1,234" is no number here.
        const auto value =
            text.find(',') == text.npos ? parse_number(text, DecimalMark::point) : std::nullopt;
        if (!value || !std::isfinite(static_cast<float>(*value))) {
          throw DataError(
              table.place(row),
              fmt::format("attribute {} is {}, which is not a finite float32", count, quote(text)),
              "for categories or gaps, give each attribute a column, and name the tables in "
              "data.nodes and data.edges");
        }
        floats.push_back(static_cast<float>(*value));
      }
      if (row == 0) width = count;
      if (count != width) {
        throw DataError(table.place(row),
                        fmt::format("this row has {} attributes, but the first has {}", count, width),
                        "give every row the same attributes, with ':' between them");
      }
      ++row;
    }
  });
  return {width, std::move(floats)};
}

void read_nodes(const fs::path& path, const DataRequest& data, StoredGraph& stored) {
  const auto table = open_layout_table(path, true, '\t');
  const NodeColumns columns = find_node_columns(*table);
  IdReader ids(*table, 0, IdType::automatic);
  table->scan([&](const RowBlock& block) { ids.add(block); });
  stored.nodes().ids = ids.finish("data.nodes");
  if (stored.nodes().ids.size() == 0) {
    throw DataError({path.string()}, "the node table has no rows", "check that the file is complete");
  }
  if (columns.label && data.use.needs_labels) stored.set_labels(read_class_column(*table, *columns.label));
  if (columns.attributes) {
    stored.set_features(sparse_if_mostly_zero(read_attributes(*table, *columns.attributes)), data);
  }
}

// A label may be as wide, and comes first. `types` are those of the columns after the ids, up to this one.
bool is_timestamp(const std::string& name, std::string_view types) {
  const bool is_named_so =
      name.find("time") != name.npos || name.find("date") != name.npos || name.starts_with("ts:");
  return (name.ends_with("int64") || name.ends_with("long")) && (is_named_so || types.ends_with("ii"));
}

void read_edges(const fs::path& path, const DataRequest& data, StoredGraph& stored) {
  const auto table = open_layout_table(path, true, '\t');
  const std::string types = column_types(*table);
  if (!types.starts_with("ii")) {
    throw DataError({path.string()}, "the header's types are not those of an edge table",
                    "start with the columns src_id:int64 and dst_id:int64");
  }

  EdgeTableConfig config;
  config.path = {path};
  config.format.header = true;
  config.format.separator = '\t';
  config.source = 1;
  config.target = 0;
  std::optional<std::size_t> attributes;
  for (std::size_t column = 2; column < types.size(); ++column) {
    const auto position = static_cast<std::int64_t>(column);
    const std::string name = fold_name(table->names()[column]);
    if (types[column] == 'f' && data.use.draws_by_weight) {
      config.weight = position;
    } else if (is_timestamp(name, types.substr(2, column - 1)) && !data.use.labels_nodes) {
      config.time = position;
    } else if (types[column] == 's' && data.edge_features) {
      attributes = column;
    } else {
      spdlog::warn("{}: the edges' {} is ignored", path.string(), table->describe(column));
    }
  }
  EdgeList edges = read_edge_table(config, stored.nodes().ids, "data.edges");
  edges.undirected = data.undirected.value_or(false);
  EncodedEdges features;
  try {
    if (attributes)
      features = edge_matrix(data, "", edges.sources.size(),
                             [&] { return sparse_if_mostly_zero(read_attributes(*table, *attributes)); });
  } catch (const DataError& error) {
    throw DataError(error.place(), error.what(), error.fix() + "; or set data.edge_features to false");
  }
  stored.set_edges(stored.nodes().ids.size(), std::move(edges), std::move(features));
}

void add_side(const fs::path& path, Split side, const StringIndex& ids, SplitBuilder& builder) {
  const auto table = open_layout_table(path, true, '\t');
  find_node_columns(*table);  // Without a header, the first node would be lost.
  table->scan([&](const RowBlock& block) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      const auto place = [&] { return table->place(block.first_row() + i); };
      const std::string_view id = block.texts(0)[i];
      const NodeId node = ids.find(id);
      if (node == StringIndex::kAbsent) {
        throw DataError(place(), fmt::format("the id {} is not in node_table", quote(id)),
                        "add the node there, or remove this row");
      }
      builder.add(node, side, place);
    }
  });
}

}  // namespace

bool is_graph_learn_folder(const fs::path& path) {
  return find_file(path, "edge_table") || find_file(path, "node_table");
}

StoredGraph read_graph_learn(const fs::path& folder, const DataRequest& data) {
  const auto val = find_file(folder, "val_table");
  const auto test = find_file(folder, "test_table");
  const bool has_split = find_file(folder, "train_table") || val || test;
  const bool wants_split = pick_split(data, has_split ? 1 : 0, folder.string()).has_value();

  StoredGraph stored;
  read_nodes(require_file(folder, "node_table"), data, stored);
  read_edges(require_file(folder, "edge_table"), data, stored);
  if (!wants_split || stored.labels.empty()) return stored;
  const fs::path train = require_file(folder, "train_table");
  SplitBuilder builder(stored);
  add_side(train, Split::train, stored.nodes().ids, builder);
  if (val) add_side(*val, Split::val, stored.nodes().ids, builder);
  if (test) add_side(*test, Split::test, stored.nodes().ids, builder);
  stored.split = builder.finish(train.string());
  return stored;
}

}  // namespace gnntrain
