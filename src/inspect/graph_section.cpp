#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "config/scalars.h"
#include "dataset/formats/feature_file.h"
#include "dataset/table_schema.h"
#include "inspect/overlap.h"
#include "inspect/sections.h"

namespace gnntrain {
namespace {

class GraphWriter {
 public:
  GraphWriter(UserFiles& files, Schema schema, ConfigText& text)
      : files_(files), schema_(std::move(schema)), text_(text) {}

  GraphOutline run() {
    for (const std::filesystem::path& matrix : files_.matrices) place_matrix(matrix);
    if (!files_.passed_over.empty())
      text_.comment(0, fmt::format("These hold no data: {}.", fmt::join(files_.passed_over, ", ")));
    for (const std::string& note : files_.notes) text_.warn(0, note);

    const bool has_types =
        schema_.nodes.size() > 1 || schema_.edges.size() != 1 || !schema_.nodes[0].keys.references.empty();
    text_.add(0, "data:");
    if (has_types || schema_.nodes[0].table) text_.add(1, has_types ? "node_types:" : "nodes:");
    for (const NodeGuess& nodes : schema_.nodes) {
      if (has_types) text_.add(2, config::key_yaml(nodes.name) + ":");
      if (nodes.table) write_nodes(nodes, has_types ? 3 : 2);
      if (!nodes.table && schema_.forecast)
        text_.add(3, "embedding: 0", "no table: they are known by their rows alone");
      if (!nodes.table && has_types && !schema_.forecast)
        text_.add(3, "embedding: 64", "no table: a learned vector for each one that an edge names");
    }
    if (!schema_.edges.empty()) text_.add(1, has_types ? "edge_types:" : "edges:");
    for (EdgeGuess& edges : schema_.edges) {
      edges.name = new_name(edges.name, edge_names_);
      if (has_types) text_.add(2, config::key_yaml(edges.name) + ":");
      write_edges(edges, has_types);
    }
    if (!schema_.edges.empty() && schema_.edges[0].is_directed()) {
      text_.add(1, "undirected: false",
                fmt::format("only {:.0f}% of the links are listed both ways",
                            100 * schema_.edges[0].reversed_share));
    } else if (!schema_.edges.empty()) {
      text_.add(1, "undirected: true", "messages also flow from target to source");
    }

    if (schema_.forecast) write_forecast(*schema_.forecast);
    if (schema_.forecast) return {.has_times = true, .splits_by_time = true};
    if (schema_.label) {
      const bool has_split = std::ranges::any_of(files_.tables[schema_.label->table].columns, is_split);
      return {write_node_task(*schema_.label, has_types),
              has_types,
              false,
              schema_.reach,
              schema_.has_times,
              schema_.has_times && !has_split};
    }
    const EdgeGuess& links = schema_.edges[0];
    write_link_task(links.time.has_value(), links.has_own_split(), text_);
    if (edge_names_.size() > 1) text_.add(1, "target: " + config::text_yaml(links.name));
    if (links.time && links.repeated_share >= 0.01)
      text_.add(1, "# repeats: true",
                fmt::format("to score and recommend the {:.0f}% of rows that repeat a pair",
                            100 * links.repeated_share));
    return {.has_links = true, .splits_by_time = links.time.has_value()};
  }

 private:
  // A single column could as well be the labels.
  void place_matrix(const std::filesystem::path& matrix) {
    if (text_.is_in_archive() && matrix.extension() != ".json") {
      throw DataError({matrix.string()}, "a feature matrix cannot be read from within an archive of tables",
                      "unpack the archive, and name the folder");
    }
    std::string why = "no node table is without one";
    for (NodeGuess& nodes : schema_.nodes) {
      if (nodes.feature_file || !nodes.table || !nodes.keys.id) continue;
      try {
        why = "it has only one column";
        if (read_feature_file(matrix, files_.tables[*nodes.table].columns[*nodes.keys.id].values,
                              Normalize::none)
                .values.width() < 2)
          continue;
        nodes.feature_file = matrix;
        return;
      } catch (const DataError& error) {
        why = error.what();
      }
    }
    files_.notes.push_back(fmt::format("{} is not used as a feature file: {}.", matrix.string(), why));
  }

  void write_files(const TableProfile& table, std::size_t depth) {
    write_paths("path", table.config.path, depth, text_, fmt::format("{} rows", table.rows));
    write_format(table.config.format, depth, text_);
  }

  void write_joins(const TableProfile& table, std::size_t depth) {
    if (!table.config.join.empty()) text_.add(depth, "join:", "more columns for the same ids");
    for (const JoinConfig& join : table.config.join) {
      const auto* name = std::get_if<std::string>(&join.id.value());
      text_.add(depth + 1, "- id: " + (name != nullptr ? config::text_yaml(*name)
                                                       : std::to_string(std::get<std::int64_t>(*join.id))));
      write_paths("path", join.path, depth + 2, text_);
      write_format(join.format, depth + 2, text_);
    }
  }

  bool is_forecast_from(std::optional<std::size_t> table) const {
    return schema_.forecast && table == schema_.forecast->table;
  }

  std::optional<std::size_t> subject_column(const NodeGuess& nodes) const {
    return is_forecast_from(nodes.table) ? schema_.forecast.value().column : std::nullopt;
  }

  void write_foreign_keys(const NodeGuess& nodes, std::size_t depth) {
    const std::optional<std::size_t> subject = subject_column(nodes);
    if (nodes.keys.references.empty() && !subject) return;
    const TableProfile& table = files_.tables[nodes.table.value()];
    text_.add(depth, "foreign_keys:");
    if (subject)
      text_.add(depth + 1, fmt::format("{}: {}", column_key_yaml(table, *subject),
                                       config::text_yaml(schema_.forecast.value().subject)));
    std::size_t unknown = 0;
    std::size_t unknown_subjects = 0;
    for (const Reference& reference : nodes.keys.references) {
      const TableProfile& target = files_.tables[reference.target];
      const ColumnProfile& column = table.columns[reference.column];
      const std::string line =
          fmt::format("{}: {}", column_key_yaml(table, reference.column), config::text_yaml(target.name));
      const std::string name =
          foreign_key_name(nodes.name, column.has_own_name ? column.name : std::to_string(reference.column));
      edge_names_.insert({name, reverse_name(name)});
      if (reference.holds()) {
        text_.add(depth + 1, line, reference.evidence);
        const std::size_t own = count_unknown(column, target.columns[reference.key]);
        unknown += own;
        unknown_subjects += schema_.forecast && target.name == schema_.forecast->subject ? own : 0;
        continue;
      }
      text_.add(depth + 1, "# " + line, reference.evidence);
      text_.warn(fmt::format(
          "{} may name the rows of {}: {}. If it does, take the # from its line in `foreign_keys`.",
          table.describe(reference.column), target.name, reference.evidence));
    }
    if (unknown_subjects > 0 && (is_forecast_from(nodes.table) || unknown_subjects == unknown)) {
      text_.add(depth, "unknown_nodes: add",
                fmt::format("{} keys name no row, and are to be forecast too", unknown));
    } else if (unknown > 0) {
      text_.add(depth, "unknown_nodes: drop",
                fmt::format("{} keys name no row; `add` makes nodes of them", unknown));
    }
  }

  // Returns the columns of the label and the split.
  std::set<std::size_t> write_label(const TableProfile& table, const LabelChoice& label, std::size_t depth) {
    text_.add(depth, "label: " + column_yaml(table, label.column),
              (label.is_given ? "" : "a guess: ") + label.guess.content);
    if (!label.others.empty())
      text_.comment(depth, fmt::format("Other candidates: {}.", fmt::join(label.others, ", ")));
    const auto split = std::ranges::find_if(table.columns, is_split);
    if (split == table.columns.end()) return {label.column};
    const auto column = static_cast<std::size_t>(split - table.columns.begin());
    text_.add(depth, "split: " + column_yaml(table, column));
    return {label.column, column};
  }

  void write_nodes(const NodeGuess& nodes, std::size_t depth) {
    const TableProfile& table = files_.tables[nodes.table.value()];
    const std::optional<std::size_t> id = nodes.keys.id;
    const bool is_labelled = schema_.label && schema_.label->table == nodes.table;
    write_files(table, depth);
    text_.add(depth, "id: " + (id ? column_yaml(table, *id) : "none"),
              id ? "" : "the rows have no key of their own");
    if (id && (table.columns[*id].has_floats ||
               (table.columns[*id].is_numeric() && table.columns[*id].has_fractions)))
      text_.add(depth, "id_type: text", "they are compared as written");
    write_joins(table, depth);
    write_foreign_keys(nodes, depth);
    std::set<std::size_t> taken =
        is_labelled ? write_label(table, *schema_.label, depth) : std::set<std::size_t>();
    if (id) taken.insert(*id);
    if (const std::optional<std::size_t> subject = subject_column(nodes)) taken.insert(*subject);
    if (nodes.time) {
      text_.add(depth, "time: " + column_yaml(table, *nodes.time),
                nodes.keys.of(*nodes.time) != nullptr ? "that of the row which it names"
                                                      : "only later examples see a row");
      taken.insert(*nodes.time);
    }
    for (const Reference& reference : nodes.keys.references) {
      if (reference.holds()) taken.insert(reference.column);
    }
    const bool has_features = write_features(nodes, taken, depth);
    if (nodes.feature_file)
      text_.add(depth, "feature_file: " + config::text_yaml(text_.path_of(*nodes.feature_file)));
    if (schema_.has_times) return;
    const bool is_end = !schema_.label && std::ranges::count(schema_.edges[0].types, nodes.name) > 0;
    if (id && (is_end || (!has_features && !nodes.feature_file)))
      text_.add(depth, is_labelled || is_end ? "embedding: 64" : "embedding: 16",
                "a learned vector for each node");
  }

  // Returns whether there are any.
  bool write_features(const NodeGuess& nodes, const std::set<std::size_t>& taken, std::size_t depth) {
    constexpr std::size_t kMostListedColumns = 60;
    const TableProfile& table = files_.tables[nodes.table.value()];
    std::map<std::size_t, FeatureGuess> guesses;
    std::vector<std::size_t> used;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (taken.contains(column)) continue;
      guesses[column] = nodes.left_out.contains(column) ? FeatureGuess{{}, nodes.left_out.at(column)}
                                                        : guess_feature(table, column);
      if (guesses[column].config) used.push_back(column);
    }
    std::vector<std::size_t> read = used;
    if (nodes.time) read.push_back(*nodes.time);
    write_readings(table, read, depth, text_);
    if (used.size() > kMostListedColumns &&
        std::ranges::all_of(guesses, [](const auto& guess) { return guess.second.suits_auto; })) {
      text_.add(depth, "features: auto",
                fmt::format("the other {} columns, typed by content", guesses.size()));
      return true;
    }
    text_.add(depth, used.empty() ? "features: []" : "features:");
    for (const auto& [column, guess] : guesses) write_feature(table, column, guess, depth + 1, text_);
    return !used.empty();
  }

  void write_edges(const EdgeGuess& edges, bool has_types) {
    const TableProfile& table = files_.tables[edges.table];
    const std::size_t depth = has_types ? 3 : 2;
    std::set<std::size_t> used(edges.ends.begin(), edges.ends.end());
    for (const char* key : {"path", "val", "test"}) {
      if (edges.sides.contains(key)) write_paths(key, edges.sides.at(key), depth, text_);
    }
    if (edges.sides.empty())
      write_files(table, depth);
    else
      write_format(table.config.format, depth, text_);
    if (edges.split) text_.add(depth, "split: " + column_yaml(table, *used.insert(*edges.split).first));
    for (std::size_t end = 0; end < 2; ++end) {
      const char* key = end == 0 ? "source" : "target";
      text_.add(depth, fmt::format("{}: {}", key, column_yaml(table, edges.ends[end])));
      if (has_types) text_.add(depth, fmt::format("{}_type: {}", key, config::text_yaml(edges.types[end])));
    }
    if (edges.time) {
      used.insert(*edges.time);
      text_.add(depth, "time: " + column_yaml(table, *edges.time),
                schema_.has_times ? "only later examples see an edge"
                                  : "each link is predicted from the edges before it");
    }
    std::map<std::size_t, std::vector<std::string>> conditions;
    for (const auto& [column, condition] : edges.where)
      conditions[column].push_back(config::text_yaml(condition));
    if (!conditions.empty()) text_.add(depth, "where:");
    for (const auto& [column, own] : conditions) {
      used.insert(column);
      text_.add(depth + 1, fmt::format("{}: [{}]", column_key_yaml(table, column), fmt::join(own, ", ")));
    }
    if (edges.unknown_nodes == UnknownNodes::drop)
      text_.add(depth, "unknown_nodes: drop", "some ends are missing, or are no listed node");
    if (edges.unknown_nodes == UnknownNodes::add)
      text_.add(depth, "unknown_nodes: add", "ids that no node table lists");
    const char* advice = !schema_.label && !schema_.forecast ? "for a GNN to read"
                         : std::ranges::any_of(table.columns, &ColumnProfile::holds_times) && !edges.time
                             ? "list those that are known before the label is"
                             : nullptr;
    std::vector<std::size_t> read = used.size() < table.columns.size()
                                        ? write_listed_features(table, used, advice, depth, text_)
                                        : std::vector<std::size_t>();
    if (edges.time) read.push_back(*edges.time);
    write_readings(table, read, depth, text_);
  }

  void write_forecast(const ForecastChoice& forecast) {
    text_.add(1, "forecast:");
    text_.add(2, "for: " + config::text_yaml(forecast.subject));
    text_.add(2, "from: " + config::text_yaml(forecast.from));
    text_.add(2, "aggregate: none", "the label is 1 if the window has no row; or any, or count");
    text_.add(2, "# column: NAME",
              "for sum, mean, min or max; a foreign key for distinct, which ranks its nodes");
    text_.add(2, "window: " + forecast.window);
    text_.add(2, "# active: " + forecast.window,
              "only nodes with a row in this time before; otherwise all that ever had one");
  }

  // Returns the number of labels.
  std::size_t write_node_task(const LabelChoice& label, bool has_types) {
    const TableProfile& table = files_.tables[label.table];
    if (std::ranges::none_of(table.columns, is_split)) {
      text_.add(
          1, schema_.has_times ? "split: {by: time, train: 0.7, val: 0.15}" : "split: {train: 0.6, val: 0.2}",
          schema_.has_times ? "the latest are for testing" : "at random; the rest is for testing");
    }
    text_.add(0, "\ntask:");
    text_.add(1, label.guess.is_regression ? "type: node_regression" : "type: node_classification");
    if (label.guess.is_skewed)
      text_.add(1, "label_transform: log", "a few labels are far larger than the rest");
    if (has_types) text_.add(1, "target: " + config::text_yaml(table.name));
    return table.columns[label.column].filled();
  }

  UserFiles& files_;
  Schema schema_;
  ConfigText& text_;
  std::set<std::string> edge_names_;
};

}  // namespace

GraphOutline write_graph(UserFiles& files, Schema schema, ConfigText& text) {
  return GraphWriter(files, std::move(schema), text).run();
}

void write_refit(ConfigText& text) {
  text.add(0, "\ntrain:");
  text.add(1, "refit: true", "after the scores, train again with the latest examples too");
}

void write_link_task(bool has_times, bool has_own_split, ConfigText& text) {
  if (has_own_split) {
    text.add(1, "split: auto", "the links' own");
  } else {
    text.add(1, has_times ? "split: {by: time, train: 0.8, val: 0.1}" : "split: {train: 0.8, val: 0.1}",
             "of the links; the rest is for testing");
  }
  text.add(0, "\ntask:");
  text.add(1, "type: link_prediction");
}

}  // namespace gnntrain
