#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>

#include "dataset/formats/layout.h"
#include "support/data_files.h"
#include "support/values.h"

namespace gnntrain::testing {

using Neighbors = std::vector<std::vector<NodeId>>;
using Nodes = std::vector<NodeId>;
using Names = std::vector<std::string>;

inline Neighbors neighbors_in(const Dataset& dataset, const std::string& name) {
  const std::vector<Relation>& relations = dataset.graph.relations();
  const auto relation = std::ranges::find(relations, name, &Relation::name);
  REQUIRE(relation != relations.end());
  const Adjacency adjacency = dataset.graph.adjacency(static_cast<std::size_t>(relation - relations.begin()));
  Neighbors rows;
  for (NodeId node = 0; node < dataset.graph.types()[relation->target_type].count; ++node) {
    rows.push_back(values_of(adjacency.neighbors(node)));
  }
  return rows;
}

// data.path is the folder `set`, unless a key says otherwise.
struct LayoutFiles : DataFiles {
  LayoutFiles() { write("config.yaml", "data: {path: set}\n"); }

  std::string path_key(std::string_view name) const { return "path=" + (*this / name).string(); }
  std::string id_of(NodeId node) const { return read_layout({config()}).id(0, node); }

  // The error with this file in place of the good one.
  std::string error_with(std::string_view name, std::string_view content) const {
    const std::string good = read(name);
    write(name, content);
    const std::string text = data_error();
    write(name, good);
    return text;
  }
};

}  // namespace gnntrain::testing
