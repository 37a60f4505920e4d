#include "inspect/table_times.h"

#include <fmt/core.h>

#include <algorithm>

#include "inspect/names.h"

namespace gnntrain {

namespace {

// Dates, or seconds or less since 1970.
bool is_on_calendar(const ColumnProfile& column) { return column.survey.dates > 0 || column.least > 1e7; }

bool says_when(const TableProfile& table, const ColumnProfile& column) {
  return column.holds_times() && column.filled() == table.rows && column.values.size() > 2 &&
         (is_on_calendar(column) || !has_word(column.name, {"year", "day"})) &&
         !has_word(column.name, {"birth", "birthday", "birthdate", "born", "dob", "update", "updated",
                                 "modified", "last", "expiry", "expires"});
}

void leave_out_other_dates(UserFiles& files, NodeGuess& nodes) {
  const TableProfile& table = files.tables[nodes.table.value()];
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (column == nodes.time || table.columns[column].survey.dates == 0 ||
        !table.columns[column].holds_times())
      continue;
    if (!nodes.left_out.emplace(column, "it may be filled in after the row's time").second ||
        !says_when(table, table.columns[column]))
      continue;
    files.notes.push_back(
        fmt::format("The time of {} is taken from {}. If a row is whole only at {}, make that its `time`.",
                    table.name, table.describe(nodes.time.value()), table.describe(column)));
  }
}

// An export has each customer as of its own day.
void leave_out_latest_state(UserFiles& files, NodeGuess& nodes) {
  const TableProfile& table = files.tables[nodes.table.value()];
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const ColumnProfile& column = table.columns[at];
    const bool is_late_date =
        column.survey.dates > 0 && column.holds_times() &&
        !has_word(column.name,
                  {"birth",  "birthday", "birthdate", "born",  "dob",        "created",      "creation",
                   "signup", "sign",     "joined",    "join",  "registered", "registration", "first",
                   "start",  "since",    "opened",    "debut", "release",    "released"});
    const bool is_total =
        column.is_numeric() &&
        has_word(column.name, {"total", "lifetime", "ltv", "clv", "last", "latest", "recency", "balance"});
    if ((!is_late_date && !is_total) || at == nodes.keys.id || nodes.keys.of(at) != nullptr ||
        !nodes.left_out.emplace(at, "it may tell of later rows").second)
      continue;
    files.notes.push_back(
        fmt::format("{} is left out, as it may tell of rows after an example's time. List it in `features` "
                    "if it was known from the start.",
                    table.describe(at)));
  }
}

}  // namespace

std::optional<std::size_t> time_column(const TableProfile& table) {
  std::optional<std::size_t> found;
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (says_when(table, table.columns[column]) &&
        (!found || is_on_calendar(table.columns[column]) || !is_on_calendar(table.columns[*found])))
      found = column;
  }
  return found;
}

std::optional<std::size_t> year_column(const TableProfile& table) {
  const auto found = std::ranges::find_if(table.columns, [&](const ColumnProfile& column) {
    return column.is_whole() && column.filled() == table.rows && column.values.size() > 2 &&
           column.least >= 1500 && column.most < 2200 && has_word(column.name, {"year", "yr", "season"}) &&
           !has_word(column.name, {"birth", "born"});
  });
  return found == table.columns.end()
             ? std::nullopt
             : std::optional(static_cast<std::size_t>(found - table.columns.begin()));
}

void add_table_times(UserFiles& files, std::size_t root, std::size_t time, const std::vector<bool>& lasting,
                     Schema& schema) {
  const ColumnProfile& model = files.tables[root].columns[time];
  const bool in_years = time == year_column(files.tables[root]);
  const auto time_of = [&](std::size_t table) -> std::optional<std::size_t> {
    const std::optional<std::size_t> column = (in_years ? year_column : time_column)(files.tables[table]);
    if (!column || in_years) return column;
    const ColumnProfile& own = files.tables[table].columns[*column];
    return (is_on_calendar(model) ? is_on_calendar(own) : own.name == model.name) ? column : std::nullopt;
  };
  for (EdgeGuess& edges : schema.edges) edges.time = time_of(edges.table);
  std::vector<bool> is_timed(files.tables.size());
  for (std::size_t round = 0; round <= schema.nodes.size(); ++round) {
    for (NodeGuess& nodes : schema.nodes) {
      if (!nodes.table || nodes.time || lasting[*nodes.table]) continue;
      if (round == 0 && (nodes.table == root || !nodes.keys.references.empty()))
        nodes.time = time_of(*nodes.table);
      for (const Reference& reference : nodes.keys.references) {
        if (round > 0 && !nodes.time && reference.holds() && is_timed[reference.target])
          nodes.time = reference.column;
      }
      is_timed[*nodes.table] = nodes.time.has_value();
      if (nodes.time) leave_out_other_dates(files, nodes);
    }
  }
  for (NodeGuess& nodes : schema.nodes) {
    if (nodes.table && !nodes.time) leave_out_latest_state(files, nodes);
  }
  for (const EdgeGuess& edges : schema.edges) {
    const auto is_timed_end = [&](const NodeGuess& nodes) {
      return nodes.time && std::ranges::count(edges.types, nodes.name) > 0;
    };
    if (edges.time || std::ranges::any_of(schema.nodes, is_timed_end)) continue;
    files.notes.push_back(fmt::format(
        "The edges of {} have no time, so every example sees them all. If some came about after an example's "
        "time, they may give its label away: give the table a `time`, or remove it.",
        edges.name));
  }
  schema.has_times = true;
}

std::optional<std::size_t> find_table(std::span<const TableProfile> tables, const std::string& name) {
  auto found = std::ranges::find(tables, name, &TableProfile::name);
  if (found == tables.end())
    found = std::ranges::find_if(
        tables, [&](const TableProfile& table) { return table_stem(table.name) == table_stem(name); });
  return found == tables.end() ? std::nullopt
                               : std::optional(static_cast<std::size_t>(found - tables.begin()));
}

}  // namespace gnntrain
