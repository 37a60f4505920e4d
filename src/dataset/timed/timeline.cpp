#include "dataset/timed/timeline.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace gnntrain {

namespace {

class NodeClock {
 public:
  NodeClock(const GraphTables& tables, const StoredGraph& stored)
      : tables_(tables), schema_(tables.schema), stored_(stored), times_(tables.nodes.size()) {}

  std::vector<Array<Time>> run() {
    for (std::size_t type = 0; type < times_.size(); ++type) time_rows(type, 0);
    for (std::size_t type = 0; type < times_.size(); ++type) time_unlisted_nodes(type);
    for (const TableSchema::Edges& edges : schema_.edges) warn_if_always_seen(edges);
    return std::move(times_);
  }

 private:
  void time_rows(std::size_t type, std::size_t depth) {
    const auto& [name, section, config] = schema_.nodes[type];
    const auto* key = inherits_time(*config);
    if (!times_[type].empty()) return;
    if (key == nullptr) {
      times_[type] = Array<Time>::copy_of(tables_.nodes[type].times);
      return;
    }
    const auto edges = std::ranges::find(schema_.edges, foreign_key_name(name, key->first),
                                         [](const TableSchema::Edges& each) { return each.relation.name; });
    const std::size_t parent = edges->relation.target_type;
    if (!schema_.nodes[parent].config->time || depth > times_.size()) {
      throw ConfigError(config->origin.of("time"),
                        fmt::format("{}.time is a foreign key to {}, whose rows have no time of their own",
                                    section, key->second),
                        "give that table a column of times as its `time`");
    }
    time_rows(parent, depth + 1);
    const EdgeList& keys = tables_.edges[static_cast<std::size_t>(edges - schema_.edges.begin())];
    times_[type] = Array<Time>(tables_.nodes[type].rows);
    std::ranges::fill(times_[type], kNever);
    for (std::size_t at = 0; at < keys.sources.size(); ++at) {
      if (keys.targets[at] < times_[parent].size())
        times_[type][keys.sources[at]] = times_[parent][keys.targets[at]];
    }
    if (const auto lost = std::ranges::count(times_[type], kNever); lost > 0)
      spdlog::warn("{} rows of {} name no row of {}, so they have no time and are never seen", lost, name,
                   key->second);
  }

  Time row_time(std::size_t type, NodeId node) const {
    return node < tables_.nodes[type].rows && !times_[type].empty() ? times_[type][node] : kAlways;
  }

  // A node that only edges name is there from the first of them on.
  void time_unlisted_nodes(std::size_t type) {
    const std::size_t listed = tables_.nodes[type].rows;
    const std::size_t count = stored_.types[type].ids.size();
    if (listed == count) return;
    Array<Time> all(count);
    for (NodeId node = 0; node < count; ++node) all[node] = node < listed ? row_time(type, node) : kNever;
    for (std::size_t index = 0; index < tables_.edges.size(); ++index) {
      const auto& [name, source_type, target_type] = schema_.edges[index].relation;
      const EdgeList& edges = tables_.edges[index];
      if (source_type != type && target_type != type) continue;
      for (std::size_t at = 0; at < edges.sources.size(); ++at) {
        const NodeId source = edges.sources[at];
        const NodeId target = edges.targets[at];
        const Time time = std::max({edges.times.empty() ? kAlways : edges.times[at],
                                    row_time(source_type, source), row_time(target_type, target)});
        if (source_type == type && source >= listed) all[source] = std::min(all[source], time);
        if (target_type == type && target >= listed) all[target] = std::min(all[target], time);
      }
    }
    times_[type] = std::move(all);
  }

  // The lines of an order say as much of the future as the order does.
  void warn_if_always_seen(const TableSchema::Edges& edges) const {
    const TableSchema::Nodes& rows = schema_.nodes[edges.relation.source_type];
    const TableSchema::Nodes& parent = schema_.nodes[edges.relation.target_type];
    if (!edges.is_foreign_key || rows.config->time || edges.config->time || !parent.config->time) return;
    spdlog::warn(
        "the rows of {} have no time and are always seen, though those of {} that they name have one; if "
        "they "
        "come about together, set {}.time to {}",
        rows.name, parent.name, rows.section, std::get<std::string>(edges.config->target));
  }

  const GraphTables& tables_;
  const TableSchema& schema_;
  const StoredGraph& stored_;
  std::vector<Array<Time>> times_;
};

// For each edge, whether it is there before examples are held out.
std::vector<std::uint8_t> mark_past(const EdgeList& edges, const Relation& relation, const TimedData& timed) {
  std::vector<std::uint8_t> marks(edges.sources.size());
  for (std::size_t at = 0; at < marks.size(); ++at) {
    const Time time = std::max({edges.times.empty() ? kAlways : edges.times[at],
                                timed.time_of(relation.source_type, edges.sources[at]),
                                timed.time_of(relation.target_type, edges.targets[at])});
    marks[at] = time < timed.held_out_from ? 1 : 0;
  }
  return marks;
}

// A row follows its own foreign keys, whose times are therefore of no account unless they are later than it.
void stamp(EdgeList& edges, const Relation& relation, const TimedData& timed, bool leads_to_own_row) {
  Array<Time> times(edges.sources.size());
  for (std::size_t at = 0; at < times.size(); ++at) {
    Time own = edges.times.empty() ? kAlways : edges.times[at];
    if (leads_to_own_row && own <= timed.time_of(relation.target_type, edges.targets[at])) own = kAlways;
    times[at] = std::max(own, timed.time_of(relation.source_type, edges.sources[at]));
  }
  edges.times = std::move(times);
}

}  // namespace

std::vector<Array<Time>> find_node_times(const GraphTables& tables, const StoredGraph& stored) {
  return NodeClock(tables, stored).run();
}

NodeOrder::NodeOrder(std::span<const Time> times, std::size_t listed, const StringIndex& ids) {
  if (listed >= times.size() && std::ranges::is_sorted(times)) return;
  rows.resize(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, [&](NodeId a, NodeId b) {
    if (times[a] != times[b]) return times[a] < times[b];
    return a < listed || b < listed ? a < b : ids[a] < ids[b];
  });
  places.resize(rows.size());
  for (NodeId node = 0; node < rows.size(); ++node) places[rows[node]] = node;
}

RelationLists timed_relations(const DataRequest& data, GraphTables& tables, const TimedData& timed,
                              Readings& readings) {
  RelationLists relations(std::nullopt);
  for (std::size_t index = 0; index < tables.edges.size(); ++index) {
    const auto& [relation, section, config, reverse, is_foreign_key] = tables.schema.edges[index];
    const EncodedEdges features =
        tables.edge_tables[index]
            ? tables.read_features(data, index, readings, mark_past(tables.edges[index], relation, timed))
            : EncodedEdges();
    EdgeList edges = std::move(tables.edges[index]);
    const bool undirected = data.undirected.value_or(edges.undirected);
    const bool adds_relation = reverse || (undirected && relation.source_type != relation.target_type);
    // Each timed edge is an event of its own.
    edges.merges_repeats = undirected && !config->time;
    edges.keeps_ids = data.use.draws_latest && config->time && !is_foreign_key;
    edges.undirected = false;
    EdgeList back = {.merges_repeats = edges.merges_repeats, .keeps_ids = edges.keeps_ids};
    if (adds_relation || undirected) add_way_back(edges, adds_relation ? back : edges, adds_relation);
    stamp(edges, relation, timed, false);
    relations.add_as_is(relation, std::move(edges), features);
    if (!adds_relation) continue;
    const Relation way_back = {reverse.value_or(reverse_name(relation.name)), relation.target_type,
                               relation.source_type};
    stamp(back, way_back, timed, is_foreign_key);
    relations.add_as_is(way_back, std::move(back), features);
  }
  return relations;
}

}  // namespace gnntrain
