// Writes the config for a table of edges that each have a label.
#include <fmt/core.h>

#include <algorithm>

#include "inspect/sections.h"

namespace gnntrain {

bool write_labelled_edges(const TableProfile& table, const std::string& label_name, ConfigText& text) {
  const auto find = [&](const auto& fits) {
    return static_cast<std::size_t>(std::ranges::find_if(table.columns, fits) - table.columns.begin());
  };
  const auto end_named = [&](EndWord word) {
    return find([&](const ColumnProfile& column) {
      return column.naming.end == word && column.may_hold_ids && !column.has_fractions && column.empty == 0;
    });
  };
  const std::size_t source = end_named(EndWord::source);
  const std::size_t target = end_named(EndWord::target);
  const std::size_t time =
      find([](const ColumnProfile& column) { return column.holds_times() && column.empty == 0; });
  const std::size_t label = find_label({&table, 1}, label_name).second;
  const std::size_t none = table.columns.size();
  if (source == none || target == none || label == source || label == target || label == time) return false;

  const auto write_table = [&](std::size_t depth) {
    write_paths("path", table.config.path, depth, text, fmt::format("{} rows", table.rows));
    write_format(table.config.format, depth, text);
    if (time != none) text.add(depth, "time: " + column_yaml(table, time));
    std::vector<std::size_t> read =
        write_listed_features(table, {source, target, time, label}, nullptr, depth, text);
    if (time != none) read.push_back(time);
    write_readings(table, read, depth, text);
  };
  text.warn(0,
            "Each row is taken for an edge with a label. Keep in data.rows.features only what is known "
            "before that label.");
  text.add(0, "data:");
  text.add(1, "node_types:");
  text.add(2, time != none ? "node: {}" : "node: {embedding: 16}", "both columns name nodes of this type");
  text.add(1, "edge_types:");
  text.add(2, "sent:");
  text.add(3, "source: " + column_yaml(table, source));
  text.add(3, "target: " + column_yaml(table, target));
  text.add(3, "source_type: node");
  text.add(3, "target_type: node");
  text.add(3, "reverse: received");
  write_table(3);
  if (time != none)
    text.comment(3,
                 "If each label is known at its edge's time, list it here too: earlier labels say the most.");
  text.add(1, "rows:");
  text.add(2, fmt::format("nodes: {{{}: node, {}: node}}", column_key_yaml(table, source),
                          column_key_yaml(table, target)));
  const LabelGuess guess = guess_label(table, label, true).value();
  text.add(2, "label: " + column_yaml(table, label), guess.content);
  write_table(2);
  text.add(0, "\ntask:");
  text.add(1, guess.is_regression ? "type: row_regression" : "type: row_classification");
  if (time != none) {
    write_refit(text);
  } else {
    text.add(0, "\nmodel: {encoder: sage, hidden: 32, deep: [64], dropout: 0.2}");
    text.add(0, "train: {epochs: 10, batch_size: 256}");
  }
  return true;
}

}  // namespace gnntrain
