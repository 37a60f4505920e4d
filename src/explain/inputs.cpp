#include "explain/inputs.h"

#include <fmt/format.h>

#include <utility>

#include "graph/subgraph.h"
#include "infer/scorer.h"

namespace gnntrain {
namespace {

void add_columns(const TypeEncoding& encoding, InputColumn owner, std::vector<InputColumn>& columns) {
  constexpr std::size_t kMostApart = 64;
  const auto add = [&](const std::string& name, std::size_t first, std::size_t width) {
    columns.push_back({owner.name + name, owner.of, owner.type, first, width});
  };
  if (encoding.components > 0) return add("principal components", 0, encoding.components);
  for (const FeatureGroup& group : feature_groups(encoding)) {
    if (group.kind == PartKind::constant || group.kind == PartKind::degree || group.width == 0) continue;
    const bool are_flags = group.kind == PartKind::flags;
    if ((are_flags || group.kind == PartKind::matrix) && group.width <= kMostApart) {
      for (std::size_t at = 0; at < group.width; ++at)
        add(are_flags ? group.columns[at] : fmt::format("x[{}]", at), group.first + at, 1);
    } else if (group.columns.size() > 1) {
      add(group.columns.front() + " to " + group.columns.back(), group.first, group.width);
    } else {
      add(!group.columns.empty()           ? group.columns[0]
          : group.kind == PartKind::matrix ? "x"
                                           : "id",
          group.first, group.width);
    }
  }
}

}  // namespace

std::vector<InputColumn> list_columns(const Dataset& dataset, const ModelConfig& model) {
  using enum InputColumn::Of;
  const Encoding& encoding = dataset.encoding;
  std::vector<InputColumn> columns;
  if (encoding.own) add_columns(*encoding.own, {"", examples}, columns);
  for (std::size_t type = 0; type < encoding.types.size() && model.has_graph; ++type) {
    const bool is_alone = encoding.types.size() == 1 && columns.empty();
    add_columns(encoding.types[type], {is_alone ? "" : dataset.graph.types()[type].name + '.', nodes, type},
                columns);
  }
  for (std::size_t relation = 0; relation < dataset.edge_features.size(); ++relation) {
    const std::string& name = dataset.graph.relations()[relation].name;
    if (const TypeEncoding* own = encoding.edges_of(name))
      add_columns(*own, {name + '.', edges, relation}, columns);
  }
  return columns;
}

void ChangedInputs::as_they_are(Use use) {
  task_.refresh(request_);
  Model bound(model_.experiment(), task_, model_.backend());
  Scorer scorer(bound, model_.parameters());
  use(scorer);
}

void ChangedInputs::with_column(const InputColumn& column, ColumnChange change, Use use) {
  change.first = column.first;
  change.width = column.width;
  if (column.of == InputColumn::Of::examples) {
    task_.change_own_column(change);
    as_they_are(use);
    return task_.change_own_column(std::nullopt);
  }
  Dataset& dataset = task_.dataset();
  NodeFeatures& features = column.of == InputColumn::Of::nodes ? dataset.features[column.type]
                                                               : dataset.edge_features[column.type].values;
  const NodeFeatures whole = std::exchange(features, changed(features, change));
  as_they_are(use);
  features = whole;
}

void ChangedInputs::with_edges(std::span<const std::uint8_t> kept, Use use) {
  Graph& graph = task_.dataset().graph;
  const Graph whole = std::exchange(graph, keep_edges(graph, kept));
  as_they_are(use);
  graph = whole;
}

}  // namespace gnntrain
