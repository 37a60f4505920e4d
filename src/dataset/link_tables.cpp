#include "dataset/link_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "dataset/node_columns.h"
#include "table/column_claims.h"
#include "table/edge_columns.h"
#include "table/time_span.h"

namespace gnntrain {
namespace {

Array<Split> read_side_column(const Table& table, std::size_t column, const EdgeList& edges) {
  Array<Split> sides;
  const std::uint64_t* skipped = edges.skipped_rows.begin();
  table.scan([&](const RowBlock& block) {
    std::size_t row = block.first_row();
    for (const std::string_view cell : block.texts(column)) {
      if (skipped != edges.skipped_rows.end() && *skipped == row)
        ++skipped;
      else
        sides.push_back(read_side(table, column, row, cell));
      ++row;
    }
  });
  return sides;
}

template <class T>
void append_values(Array<T>& values, const Array<T>& more) {
  values.resize(values.size() + more.size());
  std::ranges::copy(more, values.end() - more.size());
}

}  // namespace

EdgeList read_link_tables(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                          const std::string& section, Readings* readings, bool reads_column,
                          Array<Split>& sides, SharedTable& table) {
  EdgeList edges = read_edge_table(config, sources, targets, section, readings, &table);
  if (config.split && reads_column && !edges.sources.empty())
    sides = read_side_column(*table, find_column(*table, *config.split, section, "split"), edges);
  if (config.val.empty() && config.test.empty()) return edges;

  sides = Array<Split>(edges.sources.size());
  std::ranges::fill(sides, Split::train);
  std::vector parts = {table};
  for (const auto& [files, side] : {std::pair{&config.val, Split::val}, {&config.test, Split::test}}) {
    if (files->empty()) continue;
    EdgeTableConfig part = config;
    part.path = *files;
    EdgeList more = read_edge_table(part, sources, targets, section, readings, &parts.emplace_back());
    for (std::uint64_t& row : more.skipped_rows) row += edges.sources.size() + edges.skipped_rows.size();
    append_values(edges.skipped_rows, more.skipped_rows);
    if (!edges.times.empty() && !more.times.empty()) {
      std::vector<TimeColumn> times = {{edges.times, edges.time_unit, section},
                                       {more.times, more.time_unit, files->front().string()}};
      edges.time_unit = to_one_unit(times);
    }
    // A file whose weights are all zero has none.
    if (more.weights.empty() && !edges.weights.empty()) more.weights = Array<float>(more.sources.size());
    if (!edges.weights.empty()) append_values(edges.weights, more.weights);
    append_values(edges.sources, more.sources);
    append_values(edges.targets, more.targets);
    append_values(edges.times, more.times);
    while (sides.size() < edges.sources.size()) sides.push_back(side);
  }
  table = stack_tables(
      parts.size(), [parts](std::size_t part) { return parts[part]; }, StackedColumns::first);
  return edges;
}

std::optional<Time> start_of_held_out(std::span<const Time> times, std::span<const Split> sides) {
  Time last_trained = kAlways;
  Time first_held_out = kNever;
  for (std::size_t at = 0; at < sides.size(); ++at) {
    if (sides[at] == Split::train) last_trained = std::max(last_trained, times[at]);
    if (sides[at] > Split::train) first_held_out = std::min(first_held_out, times[at]);
  }
  if (last_trained > first_held_out) return std::nullopt;
  return std::max(first_held_out, later_by(last_trained, 1));
}

}  // namespace gnntrain
