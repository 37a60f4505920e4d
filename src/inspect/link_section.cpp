#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "config/scalars.h"
#include "inspect/mentions.h"
#include "inspect/sections.h"

namespace gnntrain {
namespace {

using Ends = std::array<std::size_t, 2>;

bool holds_times(const ColumnProfile& column) {
  const ColumnSurvey& survey = column.survey;
  return survey.dates == survey.rows ||
         (survey.numbers == survey.rows && has_word(column.name, {"time", "timestamp", "ts", "date"}));
}

// The two likeliest columns of ids, the source first.
std::optional<Ends> find_ends(const TableProfile& table) {
  std::vector<std::size_t> columns;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const ColumnProfile& column = table.columns[index];
    if (column.may_hold_ids && !column.has_fractions && !column.is_row_number && !holds_times(column))
      columns.push_back(index);
  }
  if (columns.size() < 2) return std::nullopt;
  std::ranges::stable_sort(columns, std::greater(), [&](std::size_t index) {
    return std::tuple(names_an_end(table, index), !table.is_key(index),
                      has_word(table.columns[index].name, {"id", "user", "item"}));
  });
  Ends ends = {std::min(columns[0], columns[1]), std::max(columns[0], columns[1])};
  if (names_target(table.columns[ends[0]]) && names_source(table.columns[ends[1]]))
    std::swap(ends[0], ends[1]);
  return ends;
}

// "movie" for movieId, and "node" for node_1.
std::string type_name(const ColumnProfile& column, const char* otherwise) {
  std::vector<std::string> words = words_of(column.name);
  std::erase_if(words, [](const std::string& word) { return word.empty() || word == "id"; });
  return words.empty() ? otherwise : fmt::format("{}", fmt::join(words, "_"));
}

class LinkWriter {
 public:
  LinkWriter(const UserFiles& files, ConfigText& text) : files_(files), text_(text) {
    std::optional<std::pair<bool, std::size_t>> best;
    for (std::size_t index = 0; index < files.tables.size(); ++index) {
      const TableProfile& table = files.tables[index];
      const std::optional<Ends> ends = find_ends(table);
      if (!ends) continue;
      const std::pair rank(!table.is_key((*ends)[0]) && !table.is_key((*ends)[1]), table.rows);
      if (rank <= best) continue;
      best = rank;
      table_ = index;
      ends_ = *ends;
    }
    if (!best)
      throw DataError("no table has two columns of ids",
                      "name a table with the ids at both ends of each edge");
    find_node_tables();
  }

  GraphOutline run() {
    for (const std::string& note : files_.notes) text_.comment(0, note);
    for (std::size_t index = 0; index < files_.tables.size(); ++index) {
      const auto is_it = [&](const std::optional<Mention>& end) { return end && end->nodes.table == index; };
      if (index != table_ && std::ranges::none_of(nodes_, is_it))
        text_.comment(0, text_.path_of(files_.tables[index].file) + " is left out.");
    }
    text_.add(0, "data:");
    const bool has_types = !has_one_type();
    if (has_types) {
      write_types();
    } else {
      if (const std::optional<Mention> nodes = nodes_[0] ? nodes_[0] : nodes_[1]) {
        text_.add(1, "nodes:");
        write_node_table(files_.tables[nodes->nodes.table], {.id = nodes->nodes.id, .is_for_links = true}, 2,
                         text_);
      }
      text_.add(1, "edges:");
      write_edges(2);
    }
    text_.add(1, "undirected: true", "messages also flow from target to source");
    write_link_task(std::ranges::any_of(edges().columns, holds_times), text_);
    return {edges().rows, has_types, true};
  }

 private:
  const TableProfile& edges() const { return files_.tables[table_]; }
  const ColumnProfile& column(std::size_t end) const { return edges().columns[ends_[end]]; }

  void find_node_tables() {
    constexpr double kClearEvidence = 0.5;
    for (const Mention& mention : mentions_in(files_.tables, table_)) {
      for (std::size_t end = 0; end < ends_.size(); ++end) {
        std::optional<Mention>& best = nodes_[end];
        if (mention.column == ends_[end] && mention.score >= (best ? best->score : kClearEvidence))
          best = mention;
      }
    }
  }

  // Whole numbers overlap whatever they mean, so their columns must also have names alike.
  bool has_one_type() const {
    if (nodes_[0] && nodes_[1]) return nodes_[0]->nodes.table == nodes_[1]->nodes.table;
    const bool are_alike =
        names_an_end(edges(), ends_[0]) || type_name(column(0), "") == type_name(column(1), "");
    return share_in(column(0), column(1)) > 0 && (are_alike || !column(0).is_numeric());
  }

  void write_types() {
    std::array<std::string, 2> names = {type_name(column(0), "source"), type_name(column(1), "target")};
    if (names[0] == names[1]) names[1] += "_2";
    text_.add(1, "node_types:");
    for (std::size_t end = 0; end < ends_.size(); ++end) {
      text_.add(2, config::text_yaml(names[end]) + ":");
      if (const std::optional<Mention>& nodes = nodes_[end]) {
        write_node_table(files_.tables[nodes->nodes.table], {.id = nodes->nodes.id, .is_for_links = true}, 3,
                         text_);
      } else {
        text_.add(3, "embedding: 64", "no table: a learned vector for each one that an edge names");
      }
    }
    text_.add(1, "edge_types:");
    text_.add(2, config::text_yaml(edges().name) + ":");
    write_edges(3);
    text_.add(3, "source_type: " + config::text_yaml(names[0]));
    text_.add(3, "target_type: " + config::text_yaml(names[1]));
  }

  void write_edges(std::size_t depth) {
    write_files(edges(), depth, text_);
    text_.add(depth, "source: " + column_yaml(edges(), ends_[0]));
    text_.add(depth, "target: " + column_yaml(edges(), ends_[1]));
    if (const auto time = std::ranges::find_if(edges().columns, holds_times); time != edges().columns.end()) {
      text_.add(depth,
                "time: " + column_yaml(edges(), static_cast<std::size_t>(time - edges().columns.begin())),
                "each link is predicted from the edges before it");
    }
    if (nodes_[0] || nodes_[1]) text_.add(depth, "unknown_nodes: add", "ids that no node table lists");
  }

  const UserFiles& files_;
  ConfigText& text_;
  std::size_t table_ = 0;
  Ends ends_ = {};
  std::array<std::optional<Mention>, 2> nodes_;
};

}  // namespace

bool is_edge_list(const TableProfile& table) {
  const std::optional<Ends> ends = find_ends(table);
  if (!ends || names_an_end(table, (*ends)[0])) return ends.has_value();
  // Among many columns, any two will repeat their values.
  constexpr std::size_t kFewColumns = 5;
  const auto names_ids = [&](std::size_t column) {
    return has_word(table.columns[column].name, {"id", "user", "item"});
  };
  return (table.columns.size() <= kFewColumns || std::ranges::all_of(*ends, names_ids)) &&
         (keys_of(table).empty() || holds_times(table.columns[keys_of(table)[0]]));
}

GraphOutline write_link_section(const UserFiles& files, ConfigText& text) {
  return LinkWriter(files, text).run();
}

void write_link_task(bool has_times, ConfigText& text) {
  text.add(1, has_times ? "split: {by: time, train: 0.8, val: 0.1}" : "split: {train: 0.8, val: 0.1}",
           "of the links; the rest is for testing");
  text.add(0, "\ntask:");
  text.add(1, "type: link_prediction");
}

}  // namespace gnntrain
