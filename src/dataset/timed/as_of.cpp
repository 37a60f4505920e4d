#include "dataset/timed/as_of.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "dataset/timed/events.h"
#include "dataset/timed/example_rows.h"
#include "dataset/timed/forecast.h"
#include "dataset/timed/time_split.h"
#include "dataset/timed/timeline.h"
#include "table/edge_columns.h"
#include "table/time_span.h"

namespace gnntrain {

namespace {

class TimedImport {
 public:
  TimedImport(const DataRequest& data, GraphTables& tables, StoredGraph& stored)
      : data_(data), tables_(tables), stored_(stored), timed_(stored.timed) {
    if (data.rows) rows_.emplace(data, stored.readings);
  }

  RelationLists run() {
    unify_times();
    const std::vector<Array<Time>> times = find_node_times(tables_, stored_);
    for (std::size_t type = 0; type < times.size(); ++type) {
      orders_.emplace_back(times[type], tables_.nodes[type].rows, stored_.types[type].ids);
      timed_.node_times.emplace_back(orders_[type].of<Time>(times[type]));
    }
    if (data_.forecast)
      timed_.events = find_events(*data_.forecast, tables_, stored_, times, orders_, data_.undirected);
    renumber_edges();
    if (data_.forecast) {
      take_forecast(*data_.forecast);
    } else if (rows_) {
      take_rows(*rows_, data_.rows.value());
    } else {
      take_nodes();
    }
    for (std::size_t type = 0; type < times.size(); ++type) {
      const auto& [name, section, config] = tables_.schema.nodes[type];
      NodeTable& table = tables_.nodes[type];
      if (config->time)
        finish_timed_table(table, *config, tables_.readings[type], section, {times[type].data(), table.rows},
                           timed_.held_out_from);
      give_constant_if_bare(type);
      stored_.types[type].order = std::move(orders_[type].rows);
    }
    return timed_relations(data_, tables_, timed_, stored_.readings);
  }

 private:
  // A learned vector would learn a node's labels by heart, so it takes the config to give it one.
  void give_constant_if_bare(std::size_t type) {
    const TypeEncoding* saved = data_.saved_type(tables_.schema.nodes[type].name);
    std::vector<FeaturePart>& features = tables_.nodes[type].features;
    const bool is_bare = saved != nullptr ? !saved->parts.empty()
                                          : tables_.schema.nodes[type].config->embedding.value_or(0) == 0;
    if (is_bare && features.empty() && data_.has_graph())
      features.push_back(constant_part(stored_.types[type].ids.size()));
  }

  // Numbers may stand for dates, unless the config gives its spans as plain numbers.
  bool prefers_dates() const {
    const std::optional<std::string> window = data_.forecast ? data_.forecast->window
                                              : data_.rows   ? data_.rows->window
                                                             : std::nullopt;
    return !window || !is_plain_span(*window);
  }

  void unify_times() {
    std::vector<TimeColumn> columns;
    const auto add = [&](Array<Time>& times, TimeUnit unit, const std::string& section) {
      if (!times.empty()) columns.push_back({times, unit, section});
    };
    for (std::size_t type = 0; type < tables_.nodes.size(); ++type)
      add(tables_.nodes[type].times, tables_.nodes[type].time_unit, tables_.schema.nodes[type].section);
    for (std::size_t index = 0; index < tables_.edges.size(); ++index)
      add(tables_.edges[index].times, tables_.edges[index].time_unit, tables_.schema.edges[index].section);
    if (rows_) add(rows_->table().times, rows_->table().time_unit, "data.rows");
    stored_.time_unit = to_fine_unit(columns, to_one_unit(columns, prefers_dates()));
  }

  void renumber_edges() {
    for (std::size_t index = 0; index < tables_.edges.size(); ++index) {
      const Relation& relation = tables_.schema.edges[index].relation;
      for (NodeId& node : tables_.edges[index].sources) node = orders_[relation.source_type][node];
      for (NodeId& node : tables_.edges[index].targets) node = orders_[relation.target_type][node];
    }
  }

  void take_forecast(const ForecastConfig& config) {
    const Forecast forecast(config, timed_, stored_.time_unit);
    stored_.labelled_type = timed_.events.owner_type;
    timed_.examples.types = {stored_.labelled_type};
    if (!data_.use.needs_labels) return;
    ClassLabels labels;
    timed_.examples = forecast.make_examples(data_.use, labels, stored_.split);
    timed_.held_out_from = data_.use.trains_on_all ? timed_.events.end() : forecast.held_out_from();
    stored_.set_labels(std::move(labels));
  }

  // Of an example that names it.
  NodeId if_seen(std::size_t type, NodeId node, Time time) const {
    return node != kNoNode && timed_.time_of(type, node) < time ? node : kNoNode;
  }

  void take_rows(ExampleRows& rows, const RowsConfig& config) {
    TimedExamples& examples = timed_.examples;
    NodeTable& table = rows.table();
    rows.find_nodes(tables_.schema, stored_, examples);
    examples.times = Array<Time>::copy_of(table.times);
    for (std::size_t role = 0; role < examples.types.size(); ++role) {
      const std::size_t type = examples.types[role];
      auto nodes = Array<NodeId>::copy_of(examples.nodes[role]);
      for (std::size_t row = 0; row < nodes.size(); ++row)
        nodes[row] = if_seen(type, orders_[type][nodes[row]], examples.times[row]);
      examples.nodes[role] = std::move(nodes);
    }
    if (!examples.types.empty()) stored_.labelled_type = examples.types[0];
    const Time window = config.window ? span_in(stored_.time_unit, *config.window, "data.rows.window",
                                                config.origin.of("window"))
                                      : 0;
    take_labels({std::move(table.labels), std::move(table.classes), std::move(table.targets)},
                std::move(table.split), window);
    stored_.own = rows.encode(timed_.held_out_from, examples);
  }

  // A node is an example together with the nodes that its foreign keys name, which may be of its own time.
  void take_nodes() {
    const std::size_t type = stored_.labelled_type;
    TimedExamples& examples = timed_.examples;
    examples.times = timed_.node_times[type];
    Array<NodeId> all(examples.times.size());
    std::iota(all.begin(), all.end(), 0);
    examples.types = {type};
    examples.nodes.emplace_back(std::move(all));
    for (std::size_t index = 0; index < tables_.edges.size(); ++index) {
      const TableSchema::Edges& key = tables_.schema.edges[index];
      const EdgeList& edges = tables_.edges[index];
      if (!key.is_foreign_key || key.relation.source_type != type) continue;
      Array<NodeId> parents(examples.times.size());
      std::ranges::fill(parents, kNoNode);
      for (std::size_t at = 0; at < edges.sources.size(); ++at) {
        const Time time = examples.times[edges.sources[at]];
        if (edges.times.empty() || edges.times[at] <= time)
          parents[edges.sources[at]] =
              if_seen(key.relation.target_type, edges.targets[at], later_by(time, 1));
      }
      examples.types.push_back(key.relation.target_type);
      examples.nodes.emplace_back(std::move(parents));
    }
    if (data_.use.needs_labels) take_node_labels(tables_.nodes[type], orders_[type]);
  }

  void take_node_labels(NodeTable& table, const NodeOrder& order) {
    const std::span<const Time> times = timed_.examples.times;
    const auto ordered = [&]<class T>(std::span<const T> values, T filler) {
      std::vector<T> all(values.begin(), values.end());
      all.resize(values.size() / table.rows * times.size(), filler);
      return order.of<T>(all);
    };
    ClassLabels labels = {ordered(std::span<const std::int32_t>(table.labels), kUnlabelled),
                          std::move(table.classes),
                          {table.targets.kind, ordered(table.targets.flags, std::uint8_t{0}),
                           ordered(table.targets.numbers, 0.0)}};
    for (std::size_t node = 0; node < times.size(); ++node) {
      if (times[node] == kNever) labels.labels[node] = kUnlabelled;
    }
    for (std::vector<NodeId>* side : {&table.split.train, &table.split.val, &table.split.test}) {
      for (NodeId& node : *side) node = order[node];
      std::erase_if(*side, [&](NodeId node) { return times[node] == kNever; });
      std::ranges::sort(*side);
    }
    take_labels(std::move(labels), std::move(table.split), 0);
  }

  void take_labels(ClassLabels labels, SplitIds split, Time window) {
    if (!data_.use.needs_labels) return;
    if (data_.split && data_.split->index) pick_split(data_, split.train.empty() ? 0 : 1, "");
    timed_.held_out_from =
        split_in_time(data_, timed_.examples.times, labels.labels, window, stored_.time_unit, split);
    stored_.split = std::move(split);
    stored_.set_labels(std::move(labels));
  }

  const DataRequest& data_;
  GraphTables& tables_;
  StoredGraph& stored_;
  TimedData& timed_;
  std::optional<ExampleRows> rows_;
  std::vector<NodeOrder> orders_;  // For each type.
};

}  // namespace

RelationLists arrange_in_time(const DataRequest& data, GraphTables& tables, StoredGraph& stored) {
  return TimedImport(data, tables, stored).run();
}

std::size_t find_node_type(const TableSchema& schema, const std::string& name, const std::string& key,
                           const Place& place) {
  std::vector<std::string> names;
  for (const TableSchema::Nodes& nodes : schema.nodes) {
    if (nodes.name == name || schema.nodes.size() == 1) return names.size();
    names.push_back(nodes.name);
  }
  throw ConfigError(place, fmt::format("{} names {}, which is no node type", key, quote(name)),
                    fmt::format("choose from {}", fmt::join(names, ", ")));
}

}  // namespace gnntrain
