#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>
#include <utility>

#include "config/scalars.h"
#include "dataset/formats/feature_file.h"
#include "inspect/column_roles.h"
#include "inspect/sections.h"
#include "inspect/table_roles.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostOtherLabels = 6;

struct Label {
  std::size_t nodes = 0;
  std::size_t column = 0;
  LabelGuess guess;
};

class DataWriter {
 public:
  DataWriter(UserFiles files, ConfigText& text)
      : files_(std::move(files)),
        roles_(find_roles(files_.tables)),
        columns_(roles_.nodes.size()),
        text_(text) {}

  GraphOutline run() {
    if (roles_.edges.empty()) refuse_without_edges();
    for (std::size_t nodes = 0; nodes < columns_.size(); ++nodes) {
      columns_[nodes].id = roles_.nodes[nodes].id;
      node_names_.push_back(new_name(node_table(nodes).name));
      for (const EdgeRole& edges : roles_.edges) {
        if (edges.table == roles_.nodes[nodes].table)
          columns_[nodes].references.push_back(edges.target.column);
      }
    }
    const Label label = choose_label();
    for (const std::filesystem::path& matrix : files_.matrices) place_matrix(matrix);
    note_unused_tables();
    for (const std::string& note : files_.notes) {
      text_.comment(0, note);
      spdlog::warn("{}", note);
    }

    const bool has_types = roles_.nodes.size() > 1 || roles_.edges.size() > 1;
    text_.add(0, "data:");
    text_.add(1, has_types ? "node_types:" : "nodes:");
    for (std::size_t nodes = 0; nodes < columns_.size(); ++nodes) {
      if (has_types) text_.add(2, config::text_yaml(node_names_[nodes]) + ":");
      write_node_table(node_table(nodes), columns_[nodes], has_types ? 3 : 2, text_);
    }
    text_.add(1, has_types ? "edge_types:" : "edges:");
    for (const EdgeRole& edges : roles_.edges) write_edges(edges, has_types);
    text_.add(1, "undirected: true", "messages also flow from target to source");
    const TableProfile& labelled = node_table(label.nodes);
    if (std::ranges::none_of(labelled.columns, is_split))
      text_.add(1, "split: {train: 0.6, val: 0.2}", "at random; the rest is for testing");
    write_task(label, has_types);
    return {labelled.rows - labelled.columns[label.column].empty, has_types};
  }

 private:
  const TableProfile& node_table(std::size_t nodes) const { return files_.tables[roles_.nodes[nodes].table]; }

  std::string new_name(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
  }

  [[noreturn]] void refuse_without_edges() const {
    std::string cause = "there is no table here";
    if (files_.tables.size() == 1)
      cause = "this is the only table, but a graph takes a node table and an edge table";
    if (files_.tables.size() > 1)
      cause = "no table has two columns whose values are mostly ids in another table";
    for (const std::string& note : files_.notes) cause += "\n  " + note;
    throw DataError(
        {files_.tables.size() == 1 ? files_.tables[0].file : ""}, cause,
        "name a table with one row for each node and its label, and one with the ids at both ends of "
        "each edge, spelled the same; or add --links to predict the edges, or --rows for labelled rows "
        "without a graph");
  }

  Label choose_label() {
    std::vector<Label> labels;
    for (std::size_t nodes = 0; nodes < columns_.size(); ++nodes) {
      for (std::size_t column = 0; column < node_table(nodes).columns.size(); ++column) {
        if (column == columns_[nodes].id || std::ranges::count(columns_[nodes].references, column) > 0)
          continue;
        if (auto guess = guess_label(node_table(nodes), column))
          labels.push_back({nodes, column, *std::move(guess)});
      }
    }
    if (labels.empty()) {
      throw DataError({node_table(0).file}, "no column of the nodes has classes or numbers to predict",
                      "add a column of labels to the node table; it may be empty for some nodes. Or add "
                      "--links to predict the edges");
    }
    std::ranges::stable_sort(labels, std::greater(), [](const Label& label) { return label.guess.score; });
    NodeColumns& chosen = columns_[labels[0].nodes];
    chosen.label = labels[0].column;
    chosen.label_remark = labels[0].guess.content;
    for (const Label& other : std::span(labels).subspan(1, std::min(kMostOtherLabels, labels.size() - 1))) {
      const ColumnProfile& column = node_table(other.nodes).columns[other.column];
      if (column.name.empty() && column.survey.flags == column.survey.rows) continue;
      const std::string type = other.nodes == labels[0].nodes ? "" : " of " + node_names_[other.nodes];
      chosen.other_labels.push_back(fmt::format(
          "{}{} ({})", column_yaml(node_table(other.nodes), other.column), type, other.guess.content));
    }
    return labels[0];
  }

  // A single column could as well be the labels.
  void place_matrix(const std::filesystem::path& matrix) {
    if (text_.is_in_archive() && matrix.extension() != ".json") {
      throw DataError({matrix.string()}, "a feature matrix cannot be read from within an archive of tables",
                      "unpack the archive, and name the folder");
    }
    std::string why = "each node table has a feature file already";
    for (std::size_t nodes = 0; nodes < columns_.size(); ++nodes) {
      if (columns_[nodes].feature_file) continue;
      try {
        const StringIndex& ids = node_table(nodes).columns[columns_[nodes].id].values;
        why = "it has only one column";
        if (read_feature_file(matrix, ids, Normalize::none).values.width() < 2) continue;
        columns_[nodes].feature_file = matrix;
        return;
      } catch (const DataError& error) {
        why = error.what();
      }
    }
    files_.notes.push_back(fmt::format("{} is not used as a feature file: {}.", text_.path_of(matrix), why));
  }

  void note_unused_tables() {
    for (std::size_t table = 0; table < files_.tables.size(); ++table) {
      if (std::ranges::count(roles_.nodes, table, &NodeRole::table) > 0 ||
          std::ranges::count(roles_.edges, table, &EdgeRole::table) > 0) {
        continue;
      }
      files_.notes.push_back(fmt::format("{} is left out; to use its columns, join them to a node table.",
                                         text_.path_of(files_.tables[table].file)));
    }
  }

  std::size_t unknown_ids(const TableProfile& table, const EndRole& end) const {
    const ColumnProfile& ends = table.columns[end.column];
    const StringIndex& ids = node_table(end.nodes).columns[columns_[end.nodes].id].values;
    std::size_t count = ends.empty;
    for (std::size_t i = 0; i < ends.values.size(); ++i) {
      if (ids.find(ends.values[i]) == StringIndex::kAbsent) count += ends.counts[i];
    }
    return count;
  }

  void write_edges(const EdgeRole& edges, bool has_types) {
    const TableProfile& table = files_.tables[edges.table];
    const std::size_t depth = has_types ? 3 : 2;
    if (has_types) {
      const bool is_reference = edges.table == roles_.nodes[edges.source.nodes].table;
      const std::string name =
          is_reference ? table.name + "_to_" + node_names_[edges.target.nodes] : table.name;
      text_.add(2, config::text_yaml(new_name(name)) + ":");
    }
    write_files(table, depth, text_);
    for (const auto& [key, end] : {std::pair{"source", edges.source}, std::pair{"target", edges.target}}) {
      text_.add(depth, fmt::format("{}: {}", key, column_yaml(table, end.column)));
      if (has_types)
        text_.add(depth, fmt::format("{}_type: {}", key, config::text_yaml(node_names_[end.nodes])));
    }
    // Where most are unknown the ids are spelled differently, which the import then explains.
    const std::size_t sources = unknown_ids(table, edges.source);
    const std::size_t targets = unknown_ids(table, edges.target);
    const auto is_few = [&](std::size_t count, const EndRole& end) {
      return 2 * count <= table.rows + table.columns[end.column].empty;
    };
    if (sources + targets == 0 || !is_few(sources, edges.source) || !is_few(targets, edges.target)) return;
    text_.add(depth, "unknown_nodes: drop",
              fmt::format("{} ends are no listed node; `add` keeps them", sources + targets));
  }

  void write_task(const Label& label, bool has_types) {
    text_.add(0, "\ntask:");
    text_.add(1, label.guess.is_regression ? "type: node_regression" : "type: node_classification");
    if (label.guess.is_skewed)
      text_.add(1, "label_transform: log", "a few labels are far larger than the rest");
    if (has_types) text_.add(1, "target: " + config::text_yaml(node_names_[label.nodes]));
  }

  UserFiles files_;
  TableRoles roles_;
  std::vector<NodeColumns> columns_;  // These two are for each of the node roles.
  std::vector<std::string> node_names_;
  std::set<std::string> names_;
  ConfigText& text_;
};

}  // namespace

GraphOutline write_data_section(UserFiles files, ConfigText& text) {
  return DataWriter(std::move(files), text).run();
}

}  // namespace gnntrain
