#include "dataset/formats/graph_sets.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/printable.h"
#include "base/random.h"
#include "dataset/formats/number_table.h"
#include "dataset/node_columns.h"
#include "encode/column_encoder.h"
#include "encode/saved_columns.h"
#include "table/open_table.h"

namespace gnntrain {
namespace {

constexpr const char* kGraphsSection = "data.graphs";

class NamedColumns final : public TableView {
 public:
  NamedColumns(SharedTable table, const std::string& name) : TableView(std::move(table)) {
    for (std::size_t column = 0; column < whole().names().size(); ++column)
      names_.push_back(fmt::format("{} {}", name, column));
  }

  const std::vector<std::string>& names() const override { return names_; }
  void scan_waves(FunctionRef<void(Wave)> visit) const override { whole().scan_waves(visit); }

 private:
  std::vector<std::string> names_;
};

bool has_only_integers(const Table& table) {
  bool are_integers = true;
  table.scan([&](const RowBlock& block) {
    for (std::size_t column = 0; column < table.names().size() && are_integers; ++column)
      are_integers = std::ranges::all_of(block.texts(column), [](std::string_view cell) {
        return cell.find_first_not_of("-0123456789") == std::string_view::npos;
      });
  });
  return are_integers;
}

WholeGraphs::Members members_of(const Array<NodeId>& graphs, std::size_t count) {
  Array<NodeId> offsets(count + 1);
  for (const NodeId graph : graphs) {
    if (graph != kNoNode) ++offsets[graph];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Array<NodeId> nodes(offsets[count]);
  for (NodeId node = low_word(graphs.size()); node-- > 0;) {
    if (graphs[node] != kNoNode) nodes[--offsets[graphs[node]]] = node;
  }
  return {std::move(offsets), std::move(nodes)};
}

void refuse_crossing_edges(const NodeGraphs& graphs, const std::string& file, const StoredGraph& stored) {
  const auto describe = [&](std::size_t type, NodeId node) {
    const NodeId graph = graphs[type][node];
    return fmt::format("the node {} of {}", quote(stored.id(type, node)),
                       graph == kNoNode ? "no listed graph" : "the graph " + quote(stored.graphs.ids[graph]));
  };
  for (std::size_t index = 0; index < stored.graph.relations().size(); ++index) {
    const auto& [name, source_type, target_type] = stored.graph.relations()[index];
    const Adjacency adjacency = stored.graph.adjacency(index);
    for (NodeId node = 0; node < graphs[target_type].size(); ++node) {
      for (const NodeId source : adjacency.neighbors(node)) {
        if (graphs[source_type][source] == graphs[target_type][node]) continue;
        throw DataError(
            {file},
            fmt::format("an edge joins {} to {}", describe(source_type, source), describe(target_type, node)),
            "keep each edge within its graph; where each graph numbers its nodes anew, name the edge "
            "table's column of graphs in its `graph`");
      }
    }
  }
}

// A node that only edges name has its graph in its id.
Array<NodeId> graphs_of_type(const NodeTable& table, const TableSchema::Nodes& nodes,
                             const StringIndex& node_ids, const StringIndex& graph_ids) {
  Array<NodeId> graphs;
  std::optional<std::string> unlisted;
  const auto add = [&](std::string_view graph) {
    graphs.push_back(find_id(graph_ids, graph));
    if (graphs[graphs.size() - 1] == kNoNode && !unlisted) unlisted = graph;
  };
  if (table.rows > 0) {
    const std::size_t column = find_column(*table.table, nodes.config->graph.value(), nodes.section, "graph");
    table.table->scan([&](const RowBlock& block) { std::ranges::for_each(block.texts(column), add); });
  }
  while (graphs.size() < node_ids.size()) add(graph_in(node_ids[graphs.size()]));
  if (unlisted)
    spdlog::warn("{} of the {} nodes of {} are left out, as data.graphs lacks their graph, such as {}",
                 std::ranges::count(graphs, kNoNode), graphs.size(), nodes.section, quote(*unlisted));
  return graphs;
}

}  // namespace

void group_nodes(const NodeGraphs& graphs, std::size_t count, const std::string& file, StoredGraph& stored) {
  for (const Array<NodeId>& own : graphs) stored.graphs.members.push_back(members_of(own, count));
  std::vector<NodeId> empty;
  for (NodeId graph = 0; graph < count; ++graph) {
    const auto is_empty = [&](const WholeGraphs::Members& members) { return members.of(graph).empty(); };
    if (std::ranges::all_of(stored.graphs.members, is_empty)) empty.push_back(graph);
  }
  if (!empty.empty())
    throw DataError({file},
                    fmt::format("{} of the {} graphs {} empty: the graph {} has no nodes", empty.size(),
                                count, empty.size() == 1 ? "is" : "are", quote(stored.graphs.ids[empty[0]])),
                    "remove each, or give it nodes that spell its id in the same way");
  refuse_crossing_edges(graphs, file, stored);
}

NodeGraphs read_graph_table(const DataRequest& data, const GraphTables& tables, StoredGraph& stored) {
  const Encoding* saved = data.use.saved;
  const TypeEncoding no_columns;
  NodeTable table = read_node_table(data.graphs.value(),
                                    {.normalize = data.normalize,
                                     .with_labels = data.use.needs_labels,
                                     .saved = saved == nullptr ? nullptr
                                              : saved->own     ? saved->own.get()
                                                               : &no_columns,
                                     .numeric_labels = data.use.numeric_labels,
                                     .readings = &stored.readings,
                                     .trained_classes = data.trained_classes(),
                                     .are_examples = true},
                                    kGraphsSection);
  stored.set_labels({std::move(table.labels), std::move(table.classes), std::move(table.targets)});
  stored.split = std::move(table.split);
  stored.graphs.ids = NodeIds::of(table.ids);
  TypeEncoding own = join_own_columns(std::move(table.features), table.rows, stored.graphs.features);
  if (!own.parts.empty()) stored.own = std::move(own);
  NodeGraphs graphs;
  for (std::size_t type = 0; type < tables.nodes.size(); ++type)
    graphs.push_back(
        graphs_of_type(tables.nodes[type], tables.schema.nodes[type], stored.types[type].ids, table.ids));
  return graphs;
}

std::vector<FeaturePart> read_layout_columns(const std::filesystem::path& path, const std::string& name,
                                             FeatureType type, std::size_t rows, const TypeEncoding* saved) {
  TypeEncoding own;
  if (saved != nullptr) {
    std::ranges::copy_if(saved->parts, std::back_inserter(own.parts), [&](const PartEncoding& part) {
      return !part.recipe.columns.empty() && part.recipe.columns[0].starts_with(name + ' ');
    });
    if (own.parts.empty() || rows == 0) return parts_without_rows(own);
  }
  const NamedColumns table(open_bare_table(path), name);
  std::size_t found = 0;
  table.scan([&](const RowBlock& block) { found += block.size(); });
  check_row_count(path.string(), found, rows, name + 's');
  if (rows == 0) return {};
  if (saved != nullptr && own.parts.size() != table.names().size())
    throw DataError({path.string()},
                    fmt::format("there are {} columns, but the model was trained on {}", table.names().size(),
                                own.parts.size()),
                    "give the columns of the training run, or train again");
  if (saved == nullptr && type == FeatureType::automatic)
    type = has_only_integers(table) ? FeatureType::category : FeatureType::number;
  std::vector<FeatureColumn> columns;
  if (saved != nullptr) columns = find_saved_columns(table, own, {}, "data.nodes");
  while (columns.size() < table.names().size()) columns.push_back({columns.size(), {type}});
  return encode_table(
      table, make_encoders(table, columns, Normalize::none, "data.nodes", saved != nullptr ? &own : nullptr));
}

}  // namespace gnntrain
