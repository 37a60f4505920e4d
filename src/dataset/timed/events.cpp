#include "dataset/timed/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "dataset/edge_table.h"
#include "table/column_cells.h"
#include "table/column_claims.h"
#include "table/open_table.h"
#include "table/row_filter.h"

namespace gnntrain {

namespace {

constexpr const char* kForecastSection = "data.forecast";

// Calls `visit(edge, row)` for each edge, with the row of its table.
void for_each_edge_row(const EdgeList& edges, FunctionRef<void(std::size_t, std::size_t)> visit) {
  for (std::size_t edge = 0, skipped = 0; edge < edges.sources.size(); ++edge) {
    while (skipped < edges.skipped_rows.size() && edges.skipped_rows[skipped] == edge + skipped) ++skipped;
    visit(edge, edge + skipped);
  }
}

class EventFinder {
 public:
  EventFinder(const ForecastConfig& forecast, const GraphTables& tables, StoredGraph& stored,
              std::span<const Array<Time>> times)
      : forecast_(forecast),
        tables_(tables),
        schema_(tables.schema),
        stored_(stored),
        times_(times),
        owner_(find_node_type(schema_, forecast.subject.value(), "data.forecast.for",
                              forecast.origin.of("for"))),
        index_(find_relation()),
        edges_(schema_.edges[index_]) {}

  Events run(std::span<const NodeOrder> orders, std::optional<bool> undirected) {
    Events events = {.owner_type = owner_};
    const EdgeList& list = tables_.edges[index_];
    const Relation& relation = edges_.relation;
    const bool owns_target = edges_.is_foreign_key || relation.source_type != owner_;
    const bool owns_source = !owns_target;
    const bool owns_both =
        owns_source && undirected.value_or(list.undirected) && relation.target_type == owner_;
    events.item_type = owns_target ? relation.source_type : relation.target_type;
    Array<NodeId> row_items;
    if (forecast_.ranks() && edges_.is_foreign_key) row_items = items_of_rows(events.item_type);
    read_cells();

    std::vector<Event> all;
    for_each_edge_row(list, [&](std::size_t edge, std::size_t row) {
      const Time time = std::max(list.times.empty() ? kAlways : list.times[edge],
                                 has_timed_rows() ? times_[relation.source_type][row] : kAlways);
      if (time == kNever) return;
      const NodeId source = list.sources[edge];
      const NodeId target = list.targets[edge];
      if (owns_source) all.push_back({source, target, time, row});
      if (owns_target || (owns_both && source != target))
        all.push_back({target, row_items.empty() ? source : row_items[row], time, row});
    });
    for (Event& event : all) {
      event.owner = orders[owner_][event.owner];
      event.item = orders[events.item_type][event.item];
    }
    measure_span(has_timed_rows() ? std::span<const Time>(times_[relation.source_type])
                                        .first(tables_.nodes[relation.source_type].rows)
                                  : std::span<const Time>(list.times),
                 events);
    lay_out(std::move(all), events);
    return events;
  }

 private:
  struct Event {
    NodeId owner = 0;
    NodeId item = 0;
    Time time = 0;
    std::size_t row = 0;
  };

  [[noreturn]] void refuse(const char* key, const std::string& cause, const std::string& fix) const {
    throw ConfigError(forecast_.origin.of(key), fmt::format("data.forecast.{} {}", key, cause), fix);
  }

  bool has_timed_rows() const {
    return edges_.is_foreign_key && schema_.nodes[edges_.relation.source_type].config->time;
  }

  std::size_t find_relation() const {
    const std::string& from = forecast_.from.value();
    std::vector<std::size_t> found;
    std::vector<std::string> possible;
    for (std::size_t index = 0; index < schema_.edges.size(); ++index) {
      const auto& [relation, section, config, reverse, is_foreign_key] = schema_.edges[index];
      const TableSchema::Nodes& rows = schema_.nodes[relation.source_type];
      if (relation.target_type != owner_ && (is_foreign_key || relation.source_type != owner_)) continue;
      possible.push_back(relation.name);
      if (relation.name != from && (!is_foreign_key || rows.name != from)) continue;
      if (!config->time && (!is_foreign_key || !rows.config->time))
        refuse("from", fmt::format("is {}, whose rows have no times", from),
               fmt::format("name their column in {}.time", is_foreign_key ? rows.section : section));
      found.push_back(index);
    }
    if (found.size() == 1) return found[0];
    refuse("from",
           fmt::format("is {}, which has {} to {}", quote(from),
                       found.empty() ? "no foreign key and no edges" : "several foreign keys",
                       *forecast_.subject),
           possible.empty() ? "give a timed table such a key in its `foreign_keys`"
                            : fmt::format("name one of the edge types {}", fmt::join(possible, ", ")));
  }

  Array<NodeId> items_of_rows(std::size_t& item_type) const {
    const TableSchema::Nodes& rows = schema_.nodes[edges_.relation.source_type];
    std::vector<std::string> others;
    for (const auto& [column, type] : rows.config->foreign_keys) {
      if (foreign_key_name(rows.name, column) != edges_.relation.name) others.push_back(column);
    }
    const std::string column = forecast_.column.value_or(others.size() == 1 ? others[0] : "");
    if (std::ranges::count(others, column) == 0)
      refuse("column",
             fmt::format("must be another foreign key of {}, whose nodes `distinct` ranks", rows.name),
             others.empty() ? "list one in that table's `foreign_keys`"
                            : fmt::format("choose from {}", fmt::join(others, ", ")));
    const auto key = std::ranges::find(schema_.edges, foreign_key_name(rows.name, column),
                                       [](const TableSchema::Edges& each) { return each.relation.name; });
    item_type = key->relation.target_type;
    const EdgeList& keys = tables_.edges[static_cast<std::size_t>(key - schema_.edges.begin())];
    Array<NodeId> items(tables_.nodes[edges_.relation.source_type].rows);
    std::ranges::fill(items, kNoNode);
    for (std::size_t at = 0; at < keys.sources.size(); ++at) items[keys.sources[at]] = keys.targets[at];
    return items;
  }

  void read_cells() {
    if ((!forecast_.reads_numbers() && forecast_.where.empty()) || tables_.edges[index_].sources.empty())
      return;
    const auto& [name, source_type, target_type] = edges_.relation;
    const SharedTable table = edges_.is_foreign_key
                                  ? tables_.nodes[source_type].table
                                  : open_edge_table(*edges_.config, {stored_.types[source_type].ids},
                                                    {stored_.types[target_type].ids}, edges_.section);
    TableConfig config = edges_.is_foreign_key
                             ? static_cast<const TableConfig&>(*schema_.nodes[source_type].config)
                             : static_cast<const TableConfig&>(*edges_.config);
    config.where = forecast_.where;
    const RowFilter filter(*table, config, kForecastSection);
    std::optional<ColumnSource> numbers;
    if (forecast_.reads_numbers()) {
      const FeatureColumn column = {
          find_column(*table, column_for_key(*table, forecast_.column.value()), kForecastSection, "column"),
          {FeatureType::number, Missing::mean}};
      const std::string& section =
          edges_.is_foreign_key ? schema_.nodes[source_type].section : edges_.section;
      numbers.emplace(ColumnSource{*table, type_columns(*table, {column}, config, section)[0], section});
    }
    table->scan([&](const RowBlock& block) {
      counts_.resize(block.first_row() + block.size());
      for (const std::size_t row : filter.kept_rows(*table, block)) counts_[block.first_row() + row] = 1;
      if (!numbers) return;
      numbers_.resize(counts_.size());
      read_values(*numbers, block, std::span(numbers_).last(block.size()));
    });
    if (std::ranges::count(counts_, 1) == 0)
      throw DataError({table->file()}, "no row meets data.forecast.where",
                      "check its values against the table's");
  }

  static void measure_span(std::span<const Time> times, Events& events) {
    events.first = kNever;
    events.last = kAlways;
    for (const Time time : times) {
      if (time == kNever) continue;
      events.first = std::min(events.first, time);
      events.last = std::max(events.last, time);
    }
    Time grain = 0;
    for (const Time time : times) {
      const Time since = time == kNever ? 0 : time - events.first;
      if (grain == 0 || since % grain != 0) grain = std::gcd(grain, since);
    }
    events.grain = std::max<Time>(grain, 1);
  }

  void lay_out(std::vector<Event> unsorted, Events& events) const {
    Array<std::uint64_t> offsets(stored_.types[owner_].ids.size() + 1);
    for (const Event& event : unsorted) ++offsets[event.owner];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Event> all(unsorted.size());
    for (; !unsorted.empty(); unsorted.pop_back()) all[--offsets[unsorted.back().owner]] = unsorted.back();
    for (std::size_t owner = 0; owner + 1 < offsets.size(); ++owner) {
      const std::span<Event> own(all.data() + offsets[owner], all.data() + offsets[owner + 1]);
      if (!std::ranges::is_sorted(own, {}, &Event::time)) std::ranges::stable_sort(own, {}, &Event::time);
    }
    Array<Time> times(all.size());
    Array<std::uint8_t> counts(all.size());
    Array<double> numbers(numbers_.empty() ? 0 : all.size());
    Array<NodeId> items(forecast_.ranks() ? all.size() : 0);
    for (std::size_t at = 0; at < all.size(); ++at) {
      times[at] = all[at].time;
      counts[at] = counts_.empty() ? 1 : counts_[all[at].row];
      if (!numbers.empty()) numbers[at] = numbers_[all[at].row];
      if (!items.empty()) items[at] = all[at].item;
    }
    events.offsets = std::move(offsets);
    events.times = std::move(times);
    events.counts = std::move(counts);
    events.numbers = std::move(numbers);
    events.items = std::move(items);
  }

  const ForecastConfig& forecast_;
  const GraphTables& tables_;
  const TableSchema& schema_;
  StoredGraph& stored_;
  std::span<const Array<Time>> times_;
  std::size_t owner_;
  std::size_t index_;
  const TableSchema::Edges& edges_;
  std::vector<std::uint8_t> counts_;  // For each row of the table; empty if all do.
  std::vector<double> numbers_;
};

}  // namespace

Events find_events(const ForecastConfig& forecast, const GraphTables& tables, StoredGraph& stored,
                   std::span<const Array<Time>> times, std::span<const NodeOrder> orders,
                   std::optional<bool> undirected) {
  return EventFinder(forecast, tables, stored, times).run(orders, undirected);
}

}  // namespace gnntrain
