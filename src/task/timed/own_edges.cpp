// Finds the configs in which a row with a time would see its own edge.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/error.h"
#include "dataset/table_schema.h"
#include "task/held_labels.h"
#include "task/timed/timed_task.h"

namespace gnntrain {
namespace {

constexpr std::size_t kFewestRows = 30;

bool shares_file(const TableConfig& table, const RowsConfig& rows) {
  const auto is_of_rows = [&](const std::filesystem::path& file) {
    return std::ranges::any_of(std::array{&rows.path, &rows.train, &rows.val, &rows.test},
                               [&](const auto* files) { return std::ranges::count(*files, file) > 0; });
  };
  return table.format.table == rows.format.table && std::ranges::any_of(table.path, is_of_rows);
}

// Some of the examples that no earlier one has the two nodes of.
std::vector<NodeId> first_of_their_pairs(const TimedExamples& examples, std::size_t source,
                                         std::size_t target) {
  std::vector<std::tuple<NodeId, NodeId, Time, NodeId>> order;
  for (NodeId example = 0; example < examples.times.size(); ++example) {
    if (examples.nodes[source][example] != kNoNode && examples.nodes[target][example] != kNoNode)
      order.emplace_back(examples.nodes[source][example], examples.nodes[target][example],
                         examples.times[example], example);
  }
  std::ranges::sort(order);
  const auto repeats =
      std::ranges::unique(order, {}, [](const auto& each) { return std::pair(get<0>(each), get<1>(each)); });
  order.erase(repeats.begin(), repeats.end());
  std::vector<NodeId> sample;
  for (const std::size_t place : shuffled_places(order.size(), 0)) sample.push_back(get<3>(order[place]));
  return sample;
}

struct SeenEdges {
  bool are_nearly_all = false;  // Of the rows that are the first of their pair, see an edge of that pair.
  bool tell_label = false;
};

SeenEdges edges_seen(const Dataset& dataset, std::size_t relation, std::size_t source, std::size_t target) {
  const TimedExamples& examples = dataset.timed.examples;
  const Adjacency adjacency = dataset.graph.adjacency(relation);
  const TypeEncoding* encoding = dataset.encoding.edges_of(dataset.graph.relations()[relation].name);
  const std::vector<NodeId> firsts = first_of_their_pairs(examples, source, target);
  LabelledSample sample = {.are_numbers = dataset.targets.kind == LabelKind::number};
  std::size_t seen = 0;
  for (const NodeId example : firsts) {
    const auto [edge, end] = adjacency.find(examples.nodes[source][example], examples.nodes[target][example]);
    if (edge == end || (adjacency.times != nullptr && adjacency.times[edge] >= examples.times[example]))
      continue;
    ++seen;
    if (encoding == nullptr || dataset.labels[example] == kUnlabelled) continue;
    read_row(dataset.edge_features[relation].values, adjacency.ids[edge], sample.rows.emplace_back());
    sample.labels.push_back(label_of(dataset, example));
  }
  if (firsts.size() < kFewestRows || 10 * seen < 9 * firsts.size()) return {};
  return {true,
          sample.rows.size() >= kFewestRows && !find_giveaways(sample, feature_groups(*encoding)).empty()};
}

// A review may well follow an order of the same pair. So edges from another file are the rows' own only if
// they also give the label away.
bool sees_own_edges(const Dataset& dataset, const Relation& ends, bool is_same_file) {
  const std::vector<Relation>& relations = dataset.graph.relations();
  const auto relation =
      static_cast<std::size_t>(std::ranges::find(relations, ends.name, &Relation::name) - relations.begin());
  const std::vector<std::size_t>& roles = dataset.timed.examples.types;
  if (relation == relations.size() || (!is_same_file && dataset.encoding.edges_of(ends.name) == nullptr))
    return false;
  for (std::size_t source = 0; source < roles.size(); ++source) {
    for (std::size_t target = 0; target < roles.size(); ++target) {
      if (source == target || roles[source] != ends.source_type || roles[target] != ends.target_type)
        continue;
      const SeenEdges seen = edges_seen(dataset, relation, source, target);
      if (seen.are_nearly_all && (is_same_file || seen.tell_label)) return true;
    }
  }
  return false;
}

}  // namespace

void refuse_own_edges(const Dataset& dataset, const DataConfig& data) {
  if (!data.rows || !data.has_graph()) return;
  const TableSchema schema = schema_of(data);
  for (const TableSchema::Edges& edges : schema.edges) {
    const TableSchema::Nodes& nodes = schema.nodes[edges.relation.source_type];
    const bool is_key = edges.is_foreign_key;
    const TableConfig& table = is_key ? static_cast<const TableConfig&>(*nodes.config) : *edges.config;
    const bool has_times = edges.config->time || (is_key && nodes.config->time);
    const bool is_same_file = shares_file(table, *data.rows);
    const std::string& section = is_key ? nodes.section : edges.section;
    const std::string fix = fmt::format("set {}.time to the column that data.rows.time names", section);
    if (is_same_file && !has_times)
      throw ConfigError(
          table.origin.of("path"),
          fmt::format(
              "{} has the rows' own file but no time, so each row would see itself and the later ones",
              section),
          fix);
    if (!is_key && sees_own_edges(dataset, edges.relation, is_same_file))
      throw ConfigError(table.origin.of("time"),
                        fmt::format("each row would see its own edge of {}, which {}", section,
                                    has_times ? "has an earlier time than the row" : "has no time"),
                        fix + "; list what is known of a row itself in data.rows.features");
  }
}

}  // namespace gnntrain
