// Recognises the tables of many small graphs, and writes their config.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "dataset/import.h"
#include "inspect/overlap.h"
#include "inspect/sections.h"

namespace gnntrain {
namespace {

// A table with a column that names graphs, if it needs one.
struct GraphPart {
  const TableProfile* table = nullptr;
  std::optional<std::size_t> graph;
  std::vector<std::size_t> keys;  // The id, or the two ends. Nodes that are numbered by their rows have none.
};

struct GraphSet {
  GraphPart graphs;
  GraphPart nodes;  // It may have no table.
  GraphPart edges;
  std::vector<std::size_t> labels;
  LabelGuess guess;
  bool counts_from_one = false;  // The edges do, though the nodes are numbered by their rows, from 0.
};

bool lies_within(const ColumnProfile& column, const ColumnProfile& key) {
  return column.may_hold_ids && key.may_hold_ids && column.empty == 0 && count_unknown(column, key) == 0;
}

// It names nearly every graph, or most of them and nothing else.
std::optional<std::size_t> column_of_graphs(const TableProfile& table, const ColumnProfile& ids) {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const ColumnProfile& column = table.columns[at];
    if (!column.may_hold_ids || column.is_unique()) continue;
    if ((lies_within(column, ids) ? 2 : 10) * count_unknown(ids, column) > ids.values.size()) continue;
    if (!found || column.name == ids.name) found = at;
  }
  return found;
}

std::vector<std::size_t> columns_but(const TableProfile& table, std::optional<std::size_t> taken,
                                     FunctionRef<bool(const ColumnProfile&)> fits) {
  std::vector<std::size_t> columns;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    if (at != taken && !table.columns[at].is_row_number && fits(table.columns[at])) columns.push_back(at);
  }
  return columns;
}

// Those that are named so, or else the first two that fit.
std::vector<std::size_t> ends_among(const GraphPart& edges, FunctionRef<bool(const ColumnProfile&)> fits) {
  std::vector<std::size_t> ends = columns_but(*edges.table, edges.graph, fits);
  std::ranges::stable_sort(ends, {}, [&](std::size_t column) {
    const EndWord word = edges.table->columns[column].naming.end;
    return word == EndWord::source ? 0 : word == EndWord::target ? 1 : 2;
  });
  ends.resize(ends.size() < 2 ? 0 : 2);
  return ends;
}

template <class Config>
Config config_of(const GraphPart& part) {
  Config config;
  static_cast<TableConfig&>(config) = static_cast<const TableConfig&>(part.table->config);
  config.features.emplace();
  if (part.graph) config.graph = part.table->key_of(*part.graph);
  return config;
}

// Two columns of whole numbers that are named as the ends of an edge, or alike, as begin_atom and end_atom
// are.
bool has_paired_columns(const TableProfile& table) {
  const auto are_paired = [](const ColumnProfile& first, const ColumnProfile& second) {
    const auto start = std::ranges::mismatch(first.name, second.name).in1 - first.name.begin();
    const auto end =
        std::mismatch(first.name.rbegin(), first.name.rend(), second.name.rbegin(), second.name.rend())
            .first -
        first.name.rbegin();
    return first.is_whole() && second.is_whole() &&
           (std::max(start, end) > 3 ||
            (first.naming.end != EndWord::none && second.naming.end != EndWord::none));
  };
  return std::ranges::adjacent_find(table.columns, are_paired) != table.columns.end();
}

// Whether a run finds each node once, and each edge within a graph. Otherwise `fault` says why not.
bool holds_together(const GraphSet& set, std::string& fault) {
  DataRequest data;
  data.use = {.needs_labels = false, .labels_nodes = false, .whole_graphs = true};
  data.graphs.emplace(config_of<GraphTableConfig>(set.graphs)).id =
      set.graphs.table->key_of(set.graphs.keys[0]);
  if (set.nodes.table != nullptr) {
    NodeTableConfig& nodes = data.nodes.emplace(config_of<NodeTableConfig>(set.nodes));
    nodes.id =
        set.nodes.keys.empty() ? std::nullopt : std::optional(set.nodes.table->key_of(set.nodes.keys[0]));
  }
  EdgeTableConfig& edges = data.edges.emplace(config_of<EdgeTableConfig>(set.edges));
  edges.source = set.edges.table->key_of(set.edges.keys[0]);
  edges.target = set.edges.table->key_of(set.edges.keys[1]);
  const spdlog::level::level_enum level = spdlog::get_level();
  spdlog::set_level(spdlog::level::off);
  std::optional<std::string> cause;
  try {
    import_data(data);
  } catch (const DataError& error) {
    // Where the tables are plainly those of graphs, the run will name one without nodes, and say what to do.
    const bool is_plain = set.nodes.table != nullptr && has_paired_columns(*set.edges.table);
    if (!is_plain || !std::string_view(error.what()).ends_with("has no nodes")) cause = error.what();
  }
  spdlog::set_level(level);
  // Most columns that are tried as ids are none, and only repeat.
  if (cause && (fault.empty() || fault.find("is repeated") != std::string::npos)) fault = *cause;
  return !cause;
}

// No end is 0. They go up to the size of the largest graph, or else a run would read them and be off by one.
bool ends_count_from_one(const GraphSet& set, bool is_read) {
  const ColumnProfile& source = set.edges.table->columns[set.edges.keys[0]];
  const ColumnProfile& target = set.edges.table->columns[set.edges.keys[1]];
  const std::vector<std::size_t>& sizes = set.nodes.table->columns[set.nodes.graph.value()].counts;
  return std::min(source.least, target.least) == 1 && !sizes.empty() &&
         (is_read || std::max(source.most, target.most) == static_cast<double>(std::ranges::max(sizes)));
}

// Tries each column that could hold the nodes' ids: through the whole set, and then within each graph.
bool find_ends(GraphSet& set, std::string& fault) {
  set.counts_from_one = false;
  const std::optional<std::size_t> of_edges =
      column_of_graphs(*set.edges.table, set.graphs.table->columns[set.graphs.keys[0]]);
  const auto holds = [&](std::vector<std::size_t> id, std::optional<std::size_t> graph,
                         FunctionRef<bool(const ColumnProfile&)> is_end) {
    set.nodes.keys = std::move(id);
    set.edges.graph = of_edges;
    set.edges.keys = ends_among(set.edges, is_end);
    set.edges.graph = graph;
    return !set.edges.keys.empty() && holds_together(set, fault);
  };
  if (set.nodes.table != nullptr) {
    for (const std::size_t id : columns_but(*set.nodes.table, set.nodes.graph,
                                            [](const ColumnProfile& column) { return column.empty == 0; })) {
      const ColumnProfile& key = set.nodes.table->columns[id];
      const auto is_end = [&](const ColumnProfile& column) { return lies_within(column, key); };
      if (key.is_unique() ? holds({id}, {}, is_end) : of_edges && holds({id}, of_edges, is_end)) return true;
    }
  }
  if (!of_edges) return false;
  const bool is_read = holds({}, of_edges, [&](const ColumnProfile& column) {
    return column.is_whole() || (set.nodes.table == nullptr && column.naming.end != EndWord::none);
  });
  if (set.nodes.table == nullptr || set.edges.keys.empty() || !ends_count_from_one(set, is_read))
    return is_read;
  fault = fmt::format("{} and {} count from 1 within each graph, but no column of {} does",
                      set.edges.table->describe(set.edges.keys[0]),
                      set.edges.table->describe(set.edges.keys[1]), set.nodes.table->name);
  set.counts_from_one = has_paired_columns(*set.edges.table);
  return set.counts_from_one;
}

bool choose_graph_label(GraphSet& set, std::span<const TableProfile> tables, const std::string& given) {
  const TableProfile& table = *set.graphs.table;
  if (!given.empty()) {
    const bool is_list = std::ranges::count(table.columns, given, &ColumnProfile::name) == 0;
    for (const auto name : std::views::split(given, is_list ? ',' : '\0')) {
      // A label that was copied to the nodes or edges is still the graphs'.
      const std::string own(name.begin(), name.end());
      const bool is_here = std::ranges::count(table.columns, own, &ColumnProfile::name) > 0;
      const std::span<const TableProfile> among = is_here ? std::span(&table, 1) : tables;
      const auto [index, column] = find_label(among, own);
      if (&among[index] != &table || column == set.graphs.keys[0]) return false;
      set.labels.push_back(column);
    }
    set.guess = guess_label(table, set.labels[0], true).value();
    return true;
  }
  std::optional<LabelGuess> best;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::optional<LabelGuess> guess =
        column == set.graphs.keys[0] ? std::nullopt : guess_label(table, column);
    if (!guess || (best && guess->score <= best->score)) continue;
    best = guess;
    set.labels = {column};
  }
  set.guess = best.value_or(LabelGuess());
  // Several columns of 0 and 1, of which none is named as the label, are as many assays.
  const std::vector<std::size_t> flags =
      columns_but(table, {}, [](const ColumnProfile& column) { return column.is_binary(); });
  if (best && !best->is_named_so && flags.size() > 2 && std::ranges::count(flags, set.labels[0]) > 0)
    set.labels = flags;
  return best.has_value();
}

// Unless it is asked for, it takes all the tables, and without one of nodes, ends that are named so. Also, no
// other label may be plainer than the graphs'.
bool is_plain_case(const GraphSet& set, std::span<const TableProfile> tables, const StarterOptions& options) {
  if (tables.size() != (set.nodes.table != nullptr ? 3U : 2U)) return false;
  if (set.nodes.table == nullptr)
    return std::ranges::all_of(set.edges.keys, [&](std::size_t end) {
      return set.edges.table->columns[end].naming.end != EndWord::none;
    });
  if (!options.label.empty() || set.guess.is_named_so) return true;
  for (std::size_t column = 0; column < set.nodes.table->columns.size(); ++column) {
    if (guess_label(*set.nodes.table, column).value_or(LabelGuess()).is_named_so) return false;
  }
  return true;
}

// Those with these graphs, of which `fault` gets what was wrong with the first that came close.
std::optional<GraphSet> find_parts(GraphSet set, std::span<const TableProfile> tables,
                                   const StarterOptions& options, std::string& fault) {
  std::vector<GraphPart> node_tables;
  for (const TableProfile& table : tables) {
    if (&table == set.graphs.table) continue;
    if (const auto graph = column_of_graphs(table, set.graphs.table->columns[set.graphs.keys[0]]))
      node_tables.push_back({&table, graph});
  }
  if (tables.size() == 2) node_tables = {{}};
  for (const GraphPart& nodes : node_tables) {
    for (const TableProfile& table : tables) {
      if (&table == set.graphs.table || &table == nodes.table) continue;
      set.nodes = nodes;
      set.edges = {&table};
      if (find_ends(set, fault) &&
          (options.task == StarterTask::graphs || is_plain_case(set, tables, options)))
        return set;
    }
  }
  return std::nullopt;
}

void write_part(const char* key, const GraphPart& part, std::span<const char* const> key_names,
                ConfigText& text) {
  const TableProfile& table = *part.table;
  text.add(1, fmt::format("{}:", key));
  write_paths("path", table.config.path, 2, text, fmt::format("{} rows", table.rows));
  write_format(table.config.format, 2, text);
  if (part.keys.empty()) text.add(2, "id: none", "each graph's rows are numbered from 0");
  for (std::size_t at = 0; at < part.keys.size(); ++at)
    text.add(2, fmt::format("{}: {}", key_names[at], column_yaml(table, part.keys[at])));
  if (part.graph) text.add(2, "graph: " + column_yaml(table, *part.graph));
}

void write_graph_set(const GraphSet& set, bool is_label_given, ConfigText& text) {
  const auto write_features = [&](const GraphPart& part) {
    std::set<std::size_t> keys(part.keys.begin(), part.keys.end());
    if (const auto graph = column_of_graphs(*part.table, set.graphs.table->columns[set.graphs.keys[0]]))
      keys.insert(*graph);
    for (std::size_t column = 0; column < part.table->columns.size(); ++column) {
      const std::string& name = part.table->columns[column].name;
      const auto has_name = [&](std::size_t label) { return set.graphs.table->columns[label].name == name; };
      if (std::ranges::any_of(set.labels, has_name) && part.table->columns[column].has_own_name &&
          keys.insert(column).second)
        text.warn(
            2, fmt::format("{} is left out, as it is named like the label.", part.table->describe(column)));
    }
    write_readings(*part.table, write_listed_features(*part.table, keys, nullptr, 2, text), 2, text);
  };
  const TableProfile& graphs = *set.graphs.table;
  text.add(0, "data:");
  write_part("graphs", set.graphs, std::array{"id"}, text);
  std::vector<std::string> labels;
  for (const std::size_t label : set.labels) labels.push_back(column_yaml(graphs, label));
  text.add(2, "label: " + (labels.size() == 1 ? labels[0] : fmt::format("[{}]", fmt::join(labels, ", "))),
           (is_label_given ? "" : "a guess: ") + set.guess.content);
  std::set<std::size_t> taken(set.labels.begin(), set.labels.end());
  taken.insert(set.graphs.keys[0]);
  const auto split = std::ranges::find_if(graphs.columns, is_split);
  if (split != graphs.columns.end())
    text.add(2,
             "split: " +
                 column_yaml(graphs,
                             *taken.insert(static_cast<std::size_t>(split - graphs.columns.begin())).first));
  write_listed_features(graphs, taken, "list those that are known before the label is", 2, text);
  if (!is_label_given && !set.guess.is_named_so && taken.size() < graphs.columns.size())
    text.warn(fmt::format("The label {} is a guess; --label names another.", graphs.describe(set.labels[0])));
  if (set.nodes.table != nullptr) {
    write_part("nodes", set.nodes, std::array{"id"}, text);
    write_features(set.nodes);
  }
  write_part("edges", set.edges, std::array{"source", "target"}, text);
  write_features(set.edges);
  text.add(1, "undirected: true", "messages also flow from target to source");
  if (split == graphs.columns.end())
    text.add(1, "split: {train: 0.6, val: 0.2}", "at random; the rest is for testing");
  write_graph_task(set.guess.is_regression, text);
}

}  // namespace

bool write_whole_graphs(const UserFiles& files, const StarterOptions& options, ConfigText& text) {
  const std::span<const TableProfile> tables = files.tables;
  const bool is_asked = options.task == StarterTask::graphs;
  if (!is_asked && (options.task != StarterTask::guessed || tables.size() < 2 || tables.size() > 3))
    return false;
  std::string fault;
  for (const TableProfile& table : tables) {
    for (const std::size_t id : columns_but(table, {}, [](const ColumnProfile& column) {
           return column.is_unique() && !column.has_fractions;
         })) {
      GraphSet graphs = {.graphs = {&table, {}, {id}}};
      if (!choose_graph_label(graphs, tables, options.label)) continue;
      const std::optional<GraphSet> set = find_parts(graphs, tables, options, fault);
      if (!set) continue;
      if (set->counts_from_one) {
        throw DataError(
            {set->edges.table->file}, fault,
            "give the table of nodes a column that numbers each graph's rows from 1, or take 1 from "
            "both ends of each edge");
      }
      for (const std::string& note : files.notes) text.warn(0, note);
      for (const TableProfile& other : tables) {
        if (&other != &table && &other != set->nodes.table && &other != set->edges.table)
          text.warn(0, other.file + " is left out.");
      }
      write_graph_set(*set, !options.label.empty(), text);
      return true;
    }
  }
  if (!is_asked && !fault.empty() && std::ranges::any_of(tables, has_paired_columns))
    text.warn(0, "If these are the tables of whole graphs, mend this and add --graphs: " + fault);
  if (!is_asked) return false;
  throw DataError(
      "these are no tables of whole graphs" + (fault.empty() ? "" : ": " + fault),
      "name a table with an id and a label for each graph, one of nodes with a column that names their "
      "graph, and one of edges");
}

void write_graph_task(bool is_regression, ConfigText& text) {
  text.add(0, "\ntask:");
  text.add(1, is_regression ? "type: graph_regression" : "type: graph_classification");
  text.add(0, "");
  text.comment(0, "For whole graphs, the defaults of `model` and `train` work well as they are.");
}

}  // namespace gnntrain
