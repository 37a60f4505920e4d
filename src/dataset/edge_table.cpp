#include "dataset/edge_table.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "dataset/first_row.h"
#include "dataset/node_columns.h"
#include "encode/column_transform.h"
#include "table/column_claims.h"
#include "table/edge_columns.h"
#include "table/id_finder.h"
#include "table/open_table.h"
#include "table/values.h"

namespace gnntrain {
namespace {

// The default positions are easily left in force by mistake, and would then give a wrong graph silently.
void check_default_columns(const Table& table, const EdgeTableConfig& config, const std::string& section) {
  const EdgeTableConfig defaults;
  if (config.source != defaults.source || config.target != defaults.target) return;
  const std::string fix = fmt::format("set {0}.source and {0}.target to the columns' names", section);
  if (table.names().size() > 2 && is_row_number_column(table, 0)) {
    throw DataError({table.file()}, "the sources would come from column 0, which seems to hold row numbers",
                    fix);
  }
  using Names = std::pair<std::string_view, std::string_view>;
  for (const auto& [source, target] : {Names{"source", "target"}, Names{"src", "dst"}, Names{"from", "to"}}) {
    const auto sources = table.find(source);
    const auto targets = table.find(target);
    if (!sources || !targets || (*sources == 0 && *targets == 1)) continue;
    throw DataError({table.file()},
                    fmt::format("edges would run from {} to {}, though the header has {} and {}",
                                table.describe(0), table.describe(1), quote(source), quote(target)),
                    fix);
  }
}

bool has_combining_accent(std::string_view id) { return id.find('\xCC') != std::string_view::npos; }

// Why an id that the user sees in both tables may be unknown. It looks at every node.
std::optional<std::string> lookalike_advice(std::string_view id, const StringIndex& ids) {
  const std::string folded = fold_name(id);
  bool nodes_combine = false;
  for (std::size_t node = 0; node < ids.size(); ++node) {
    nodes_combine |= has_combining_accent(ids[node]);
    if (fold_name(ids[node]) != folded) continue;
    return fmt::format("spell it as the node table does, with the case and spaces of {}", quote(ids[node]));
  }
  const bool is_ascii = std::ranges::all_of(id, [](char c) { return (c & 0x80) == 0; });
  if (is_ascii || nodes_combine == has_combining_accent(id)) return std::nullopt;
  return "one table stores accents as separate characters: save both in Unicode's form NFC";
}

class EdgeReader {
 public:
  // With `is_foreign_key`, each row is its own source.
  EdgeReader(const Table& table, const EdgeTableConfig& config, const EdgeEnd& sources,
             const EdgeEnd& targets, const std::string& section, Readings* readings,
             bool is_foreign_key = false)
      : table_(table),
        rule_(config.unknown_nodes),
        section_(section),
        source_{sources, sources.ids.size(),
                is_foreign_key ? 0 : find_column(table, config.source, section, "source")},
        target_{targets, targets.ids.size(), find_column(table, config.target, section, "target")},
        target_finder_(targets.ids),
        is_foreign_key_(is_foreign_key) {
    if (&targets.ids != &sources.ids && !is_foreign_key) source_finder_.emplace(sources.ids);
    if (config.graph) graph_ = find_column(table, *config.graph, section, "graph");
    if (config.weight)
      weights_.emplace(table, find_column(table, *config.weight, section, "weight"), config, section,
                       readings);
    if (config.time)
      times_.emplace(table, find_column(table, *config.time, section, "time"), config, section, readings);
    edges_.time_unit = times_ ? times_->unit() : TimeUnit();
    edges_.undirected = table.is_undirected();
    if (!is_foreign_key) check_ends(config);
    resize(table.expected_rows());
    resize(0);
  }

  EdgeList read() {
    table_.scan_waves([&](Wave wave) { add(wave); });
    return finish();
  }

 private:
  void check_ends(const EdgeTableConfig& config) const {
    if (source_.column == target_.column) {
      throw DataError({table_.file()},
                      fmt::format("{} is both the source and the target", table_.describe(source_.column)),
                      fmt::format("set {0}.source and {0}.target to different columns", section_));
    }
    check_default_columns(table_, config, section_);
    spdlog::info("{}: edges run from {} to {}", table_.file(), table_.describe(source_.column),
                 table_.describe(target_.column));
  }

  // Threads look the ids up. What is left to do for a block depends on those before it, so it is done in
  // order.
  void add(Wave wave) {
    const std::size_t shift = left_out_;
    resize(end_row(wave) - shift);
    std::vector<std::uint8_t> is_clean(wave.size());
    parallel_for(wave.size(), [&](std::size_t i) {
      is_clean[i] = look_up(*wave[i], wave[i]->first_row() - shift) ? 1 : 0;
    });
    for (std::size_t i = 0; i < wave.size(); ++i) {
      if (is_clean[i] == 0 || left_out_ > shift) resolve_unknown(*wave[i], wave[i]->first_row() - shift);
    }
    resize(end_row(wave) - left_out_);
  }

  EdgeList finish() {
    if (const std::size_t added = source_.added() + (&source_.ids == &target_.ids ? 0 : target_.added());
        added > 0) {
      const bool are_many = 2 * added > std::min(source_.listed, target_.listed);
      spdlog::log(are_many ? spdlog::level::warn : spdlog::level::info,
                  "{}: nodes that only the edges name were added: {}", table_.file(), added);
    }
    if (weights_) weights_->finish(edges_.weights);
    left_out_ -= blank_;
    if (left_out_ == 0) return std::move(edges_);
    const Place place = table_.place(first_unknown_.row);
    const std::size_t rows = left_out_ + edges_.sources.size();
    if (rule_ == UnknownNodes::error) {
      throw DataError(
          place,
          fmt::format("{} has the id {}, which is not in the node table; such ids are in {} of {} edges",
                      table_.describe(first_unknown_.end->column), quote(first_unknown_.id), left_out_, rows),
          fmt::format("{}, or set {}.unknown_nodes to drop{}", advice(), section_,
                      section_ == "data.pairs" ? "" : " or add"));
    }
    if (edges_.sources.empty() && first_unknown_.end->has_table && !first_unknown_.id.empty()) {
      throw DataError(
          place,
          fmt::format(
              "none of the {} edges joins two nodes; {} has the id {}, which is not in the node table", rows,
              table_.describe(first_unknown_.end->column), quote(first_unknown_.id)),
          advice());
    }
    spdlog::warn("{}:{}: the id {} is not in the node table; dropped {} of {} edges for such ids", place.file,
                 place.line, quote(first_unknown_.id), left_out_, rows);
    return std::move(edges_);
  }

  struct End : EdgeEnd {
    std::size_t listed = 0;  // The nodes that there were at first.
    std::size_t column = 0;
    bool has_floats = listed > 0 && ids[0].ends_with(".0");

    std::size_t added() const { return has_table ? ids.size() - listed : 0; }
    // pandas makes floats of a column of integers that has a gap, so a new node may have either spelling.
    NodeId find_respelled(std::string_view id) const {
      const NodeId node = find_id(ids, id);
      if (node != StringIndex::kAbsent || !has_floats) return node;
      return ids.find(std::string(id) + ".0");
    }
  };

  struct Unknown {
    std::size_t row = SIZE_MAX;
    const End* end = nullptr;
    std::string id;
  };

  void resize(std::size_t size) {
    edges_.sources.resize(size);
    edges_.targets.resize(size);
    if (weights_) edges_.weights.resize(size);
    if (times_) edges_.times.resize(size);
  }

  void read_values(const RowBlock& block, std::size_t first) {
    if (weights_) weights_->read(block, {&edges_.weights[first], block.size()});
    if (times_) times_->read(block, {&edges_.times[first], block.size()});
  }

  std::string id_at(const RowBlock& block, std::size_t i, const End& end) const {
    const std::string_view id = block.texts(end.column)[i];
    return graph_ && !id.empty() ? id_within(id, block.texts(*graph_)[i]) : std::string(id);
  }

  void find(const IdFinder& finder, const RowBlock& block, const End& end, std::span<NodeId> nodes) const {
    if (!graph_) return finder.find(block, end.column, nodes);
    for (std::size_t i = 0; i < block.size(); ++i) nodes[i] = end.ids.find(id_at(block, i, end));
  }

  // Puts the block's edges at `first`. Returns whether they have neither an unknown id nor a fault.
  bool look_up(const RowBlock& block, std::size_t first) {
    const std::span<NodeId> sources(&edges_.sources[first], block.size());
    const std::span<NodeId> targets(&edges_.targets[first], block.size());
    if (is_foreign_key_) {
      std::iota(sources.begin(), sources.end(), static_cast<NodeId>(block.first_row()));
    } else {
      find(source_finder_ ? *source_finder_ : target_finder_, block, source_, sources);
    }
    find(target_finder_, block, target_, targets);
    try {
      read_values(block, first);
    } catch (const DataError&) {
      return false;
    }
    return std::ranges::count(sources, StringIndex::kAbsent) +
               std::ranges::count(targets, StringIndex::kAbsent) ==
           0;
  }

  // Meets the faults and unknown ids of the edges at `first`, and moves those that stay up to the ones
  // before.
  void resolve_unknown(const RowBlock& block, std::size_t first) {
    read_values(block, first);
    if (block.first_row() == 0 && table_.names()[source_.column].empty()) {
      may_have_read_header_ =
          edges_.sources[0] == StringIndex::kAbsent && edges_.targets[0] == StringIndex::kAbsent;
    }
    for (std::size_t i = 0; i < block.size(); ++i) {
      NodeId source = edges_.sources[first + i];
      NodeId target = edges_.targets[first + i];
      if (source == StringIndex::kAbsent) source = meet_unknown(block, i, source_);
      if (target == StringIndex::kAbsent) target = meet_unknown(block, i, target_);
      if (source == StringIndex::kAbsent || target == StringIndex::kAbsent) {
        ++left_out_;
        edges_.skipped_rows.push_back(block.first_row() + i);
        continue;
      }
      const std::size_t place = block.first_row() + i - left_out_;
      edges_.sources[place] = source;
      edges_.targets[place] = target;
      if (weights_) edges_.weights[place] = edges_.weights[first + i];
      if (times_) edges_.times[place] = edges_.times[first + i];
    }
  }

  NodeId meet_unknown(const RowBlock& block, std::size_t i, const End& end) {
    const std::string id = id_at(block, i, end);
    if (is_foreign_key_ && means_missing(id)) {
      ++blank_;
      return StringIndex::kAbsent;
    }
    if (id.empty() && rule_ != UnknownNodes::drop) {
      throw DataError(table_.place(block.first_row() + i),
                      fmt::format("{} has no id", table_.describe(end.column)),
                      fmt::format("complete the row, or set {}.unknown_nodes to drop", section_));
    }
    if (const NodeId node = end.find_respelled(id); node != StringIndex::kAbsent) return node;

    if (rule_ == UnknownNodes::add || (!end.has_table && !id.empty())) {
      if (id.ends_with(".0")) source_.has_floats = target_.has_floats = true;
      return end.ids.add(id);
    }
    if (first_unknown_.row == SIZE_MAX) first_unknown_ = {block.first_row() + i, &end, id};
    return StringIndex::kAbsent;
  }

  std::string advice() const {
    const End& end = *first_unknown_.end;

    if (!is_foreign_key_ &&
        (&end == &source_ ? target_ : source_).ids.find(first_unknown_.id) != StringIndex::kAbsent) {
      return fmt::format("check {0}.source_type and {0}.target_type, as the other end has such a node",
                         section_);
    }
    if (may_have_read_header_) {
      return fmt::format("set {}.header to true if this row is a header", section_);
    }
    return lookalike_advice(first_unknown_.id, end.ids)
        .value_or(section_ == "data.pairs" ? "name only nodes that the data have"
                                           : "add the node to the node table");
  }

  const Table& table_;
  UnknownNodes rule_;
  const std::string& section_;
  End source_;
  End target_;
  IdFinder target_finder_;
  std::optional<IdFinder> source_finder_;  // Unless both ends have one type.
  bool is_foreign_key_;
  std::optional<std::size_t> graph_;  // The column of graphs, if ids are those within them.
  std::optional<WeightReader> weights_;
  std::optional<TimeReader> times_;
  EdgeList edges_;
  std::size_t left_out_ = 0;
  std::size_t blank_ = 0;  // Of those, the foreign keys without a value.
  Unknown first_unknown_;
  bool may_have_read_header_ = false;
};

}  // namespace

EdgeList read_foreign_key(const Table& table, const EdgeTableConfig& config, const EdgeEnd& rows,
                          const EdgeEnd& targets, const std::string& section, Readings* readings) {
  if (table.names().empty()) return {};
  EdgeTableConfig own = config;
  own.target = column_for_key(table, std::get<std::string>(config.target));
  return EdgeReader(table, own, rows, targets, section, readings, true).read();
}

SharedTable open_edge_table(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                            const std::string& section) {
  TableHints hints{
      section,
      {},
      [&](std::span<const TextRow> rows) { return judge_edge_row(rows, config, sources, targets); },
      true};
  expect_column(hints, config.source);
  expect_column(hints, config.target);
  if (config.weight) expect_column(hints, *config.weight);
  if (config.time) expect_column(hints, *config.time);
  if (config.split) expect_column(hints, *config.split);
  if (config.graph) expect_column(hints, *config.graph);
  expect_features(hints, config, nullptr);
  return open_table(config, hints);
}

EdgeList read_edge_table(const EdgeTableConfig& config, const EdgeEnd& sources, const EdgeEnd& targets,
                         const std::string& section, Readings* readings, SharedTable* opened) {
  const SharedTable table = open_edge_table(config, sources, targets, section);
  if (opened != nullptr) *opened = table;

  EdgeList edges;
  if (!table->names().empty()) edges = EdgeReader(*table, config, sources, targets, section, readings).read();
  if (edges.sources.empty()) spdlog::warn("{}: there are no edges", table->file());
  return edges;
}

}  // namespace gnntrain
