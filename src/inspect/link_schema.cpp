#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "dataset/link_tables.h"
#include "inspect/overlap.h"
#include "inspect/schema.h"

namespace gnntrain {
namespace {

constexpr std::size_t kFewEnds = 10;

bool names_ids(const ColumnProfile& column) {
  return column.naming.id == IdWord::strong || has_word(column.name, {"user", "item", "customer", "product"});
}

struct Ends {
  std::array<std::size_t, 2> columns = {};  // The source first.
  double score = 0;                         // That of the less likely one.
  std::optional<std::size_t> rival;         // A third column that is about as likely.
};

std::optional<Ends> find_ends(const TableProfile& table, const TableKeys& keys) {
  std::vector<std::pair<double, std::size_t>> scored;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const ColumnProfile& column = table.columns[index];
    const bool is_end = column.naming.end != EndWord::none;
    const bool is_first_unnamed = column.is_unnamed() && index < (table.columns[0].is_row_number ? 3 : 2);
    if (!column.may_hold_ids || (column.is_numeric() && column.has_fractions) || column.is_row_number ||
        column.filled() == 0 || (column.holds_times() && !is_first_unnamed) || column.naming.is_measure)
      continue;
    const bool has_few = column.values.size() < kFewEnds && table.rows > 10 * kFewEnds;
    scored.emplace_back(
        (is_end ? 4 : 0) + (keys.of(index) != nullptr && keys.of(index)->holds() ? 2 : 0) +
            (names_ids(column) ? 2 : 0) +
            (has_word(column.name, {"item", "product", "movie", "article", "track"}) ? 0.5 : 0) +
            (is_first_unnamed ? 2 : 0) - (has_few ? 5 : 0) -
            (column.is_key() && !is_end && !is_first_unnamed ? 5 : 0),
        index);
  }
  if (scored.size() < 2) return std::nullopt;
  std::ranges::stable_sort(scored, std::greater(), &std::pair<double, std::size_t>::first);
  Ends ends = {{std::min(scored[0].second, scored[1].second), std::max(scored[0].second, scored[1].second)},
               scored[1].first};
  if (scored.size() > 2 && scored[2].first == scored[1].first) ends.rival = scored[2].second;
  const auto is_source = [&](std::size_t index) {
    return table.columns[index].naming.end == EndWord::source ||
           has_word(table.columns[index].name, {"user", "customer", "visitor"});
  };
  if (is_source(ends.columns[1]) && !is_source(ends.columns[0])) std::swap(ends.columns[0], ends.columns[1]);
  return ends;
}

// Head, relation and tail: by their names, or as a few words between two columns of the same things.
bool holds_triples(const TableProfile& table) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(table.columns,
                               [&](const ColumnProfile& column) { return has_word(column.name, words); });
  };
  if (has({"head", "subject"}) && has({"relation", "predicate", "rel"}) && has({"tail", "object"}))
    return true;
  const std::vector<ColumnProfile>& columns = table.columns;
  return columns.size() == 3 && columns[0].naming.end == EndWord::none && !columns[1].is_numeric() &&
         4 * columns[1].values.size() < columns[0].values.size() &&
         overlap_of(columns[2], columns[0]).is_telling;
}

// "movie" for movieId.
std::string type_name(const ColumnProfile& column, const char* otherwise) {
  Words words = words_of(column.name);
  std::erase_if(words, [](const std::string& word) { return is_among(word, {"id", "token"}); });
  return words.empty() || column.is_unnamed() ? otherwise : fmt::format("{}", fmt::join(words, "_"));
}

class LinkSchemaFinder {
 public:
  LinkSchemaFinder(UserFiles& files, const Keys& keys)
      : files_(files), tables_(files.tables), keys_(keys.tables) {}

  Schema run() {
    choose_table();
    for (const TableProfile& table : tables_) names_.insert(table.name);
    const bool is_one_type = has_one_type();
    for (std::size_t end = 0; end < 2; ++end) {
      const std::optional<std::size_t> nodes =
          is_one_type && !nodes_of(end) ? nodes_of(1 - end) : nodes_of(end);
      if (nodes) {
        add_nodes(*nodes);
        edges_.types[end] = tables_[*nodes].name;
        edges_.unknown_nodes = UnknownNodes::add;
      } else if (is_one_type && end == 1) {
        edges_.types[1] = edges_.types[0];
      } else {
        edges_.types[end] = new_name(type_name(column(end), end == 0 ? "source" : "target"), names_);
        schema_.nodes.push_back({edges_.types[end]});
      }
    }
    choose_rows();
    choose_split();
    choose_time();
    study_links(is_one_type);
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      if (index == edges_.table || used_.contains(index)) continue;
      const bool holds_pairs = find_ends(tables_[index], keys_[index]).value_or(Ends{.score = -1}).score > 0;
      note(fmt::format(
          "{} is left out: {}.", tables_[index].file,
          holds_pairs
              ? "its pairs could give the links away. Add it to the links' `path` if it holds more of them, "
                "or to `edge_types` if it is known beforehand"
              : "it describes neither end of the links. List it in `node_types` or `edge_types` to use it"));
    }
    schema_.edges.push_back(edges_);
    return std::move(schema_);
  }

 private:
  const TableProfile& table() const { return tables_[edges_.table]; }
  const ColumnProfile& column(std::size_t end) const { return table().columns[edges_.ends[end]]; }
  std::string describe(std::size_t end) const { return table().describe(edges_.ends[end]); }
  void note(std::string sentence) { files_.notes.push_back(std::move(sentence)); }

  std::optional<std::size_t> nodes_of(std::size_t end) const {
    const Reference* reference = keys_[edges_.table].of(edges_.ends[end]);
    return reference != nullptr && reference->holds() && reference->target != edges_.table
               ? std::optional(reference->target)
               : std::nullopt;
  }

  void choose_table() {
    std::optional<std::tuple<bool, bool, bool, std::size_t>> best;
    std::optional<std::size_t> rival;
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      const std::optional<Ends> ends = find_ends(tables_[index], keys_[index]);
      if (!ends) continue;
      const std::tuple rank(ends->score >= 0, !holds_triples(tables_[index]), ends->score > 0,
                            tables_[index].rows);
      if (rank <= best) continue;
      best = rank;
      edges_ = {tables_[index].name, index, ends->columns};
      rival = ends->rival;
    }
    if (!best)
      throw DataError("no table has two columns of ids",
                      "name a table with the ids at both ends of each edge");
    if (holds_triples(table())) {
      throw DataError(
          {table().file},
          "these are the triples of a knowledge graph, and gnntrain predicts the links of one relation",
          "write an entry of data.edge_types for each relation, with a `where` that keeps its rows, and name "
          "one in task.target");
    }
    if (rival)
      note(fmt::format("The links are taken to join {} and {}; set `source` and `target` if {} is meant.",
                       describe(0), describe(1), table().describe(*rival)));
    for (std::size_t end = 0; end < 2; ++end) {
      if (column(end).values.size() < kFewEnds && table().rows > 10 * kFewEnds)
        note(fmt::format(
            "{} has only {} values, which is few for an end of the links; check `source` and `target`.",
            describe(end), column(end).values.size()));
      const Reference* reference = keys_[edges_.table].of(edges_.ends[end]);
      if (reference == nullptr || reference->certainty == Certainty::sure) continue;
      note(fmt::format("{} {} {}: {}.", describe(end),
                       reference->holds() ? "is taken to name" : "is not taken to name",
                       tables_[reference->target].name, reference->evidence));
    }
  }

  bool has_one_type() {
    if (nodes_of(0) && nodes_of(1)) return nodes_of(0) == nodes_of(1);
    if (table().sides != Sides::unknown) return table().sides == Sides::one;
    const Overlap overlap = overlap_of(column(1), column(0));
    const bool are_named = !column(0).is_unnamed();
    if (overlap.known == 0) return false;
    if (are_named && column(0).naming.core == column(1).naming.core) return true;
    if (!column(0).is_whole() || !column(1).is_whole()) return overlap.is_telling || !are_named;
    if (overlap.is_telling) return true;
    // Whole numbers overlap whatever they mean.
    const bool reach_alike =
        std::abs(column(0).most - column(1).most) <= std::max(column(0).most, column(1).most) / 20;
    if (are_named &&
        (!reach_alike || (names_ids(column(0)) && has_word(column(1).name, {"item", "product", "movie"}))))
      return false;
    const bool is_one = reach_alike && !are_named;
    note(fmt::format(
        "{} and {} are taken to number {}, as they go up to {} and {}. If {}.", describe(0), describe(1),
        is_one ? "the same nodes" : "two types of node", column(0).most, column(1).most,
        is_one
            ? "they number two types, list the table in `edge_types` with a `source_type` and a `target_type`"
            : "they number the same nodes, give both the same type"));
    return is_one;
  }

  // With the tables that it refers to. Those that refer to it hold events, which could give the links away.
  void add_nodes(std::size_t index) {
    if (!used_.insert(index).second) return;
    TableKeys keys = keys_[index];
    std::erase_if(keys.references,
                  [&](const Reference& reference) { return reference.target == edges_.table; });
    schema_.nodes.push_back({tables_[index].name, index, keys});
    for (const Reference& reference : keys.references) add_nodes(reference.target);
  }

  void choose_rows() {
    for (std::size_t end = 0; end < 2; ++end) {
      if (column(end).empty > 0) edges_.unknown_nodes = UnknownNodes::drop;
      for (std::size_t i = 0;
           column(end).is_numeric() && column(end).has_gaps && i < column(end).values.size(); ++i) {
        if (means_missing(column(end).values[i]))
          edges_.where.emplace_back(edges_.ends[end], fmt::format("!= {}", column(end).values[i]));
      }
    }
    for (std::size_t index = 0; index < table().columns.size(); ++index) {
      const ColumnProfile& own = table().columns[index];
      if (!own.is_binary() ||
          !has_word(own.name, {"label", "y", "target", "class", "click", "clicked", "liked", "link", "linked",
                               "edge"}) ||
          has_word(own.name, {"state"}))
        continue;
      edges_.where.emplace_back(index, "1");
      return note(fmt::format(
          "Only the rows with a 1 in {0} are taken as links. --label {0} predicts that column instead.",
          table().describe(index)));
    }
  }

  void choose_split() {
    for (const std::filesystem::path& file : table().config.path)
      edges_.sides[side_by_name(file)].push_back(file);
    if (edges_.sides.size() > 1 && edges_.sides.contains("train") && !edges_.sides.contains("path")) {
      edges_.sides["path"] = std::move(edges_.sides.extract("train").mapped());
      std::erase_if(files_.notes, [&](const std::string& each) {
        return each.starts_with(table().config.path[0].string()) && each.ends_with(kSplitAnew);
      });
      return;
    }
    edges_.sides.clear();
    const auto column = std::ranges::find_if(table().columns, is_split);
    if (column != table().columns.end()) edges_.split = column - table().columns.begin();
  }

  // As a run would read them. They are none if they have a fault, which a run then names.
  EdgeList read_links(Array<Split>& sides) const {
    EdgeTableConfig config;
    static_cast<TableConfig&>(config) = static_cast<const TableConfig&>(table().config);
    config.source = table().key_of(edges_.ends[0]);
    config.target = table().key_of(edges_.ends[1]);
    if (edges_.time) config.time = table().key_of(*edges_.time);
    config.unknown_nodes = UnknownNodes::drop;
    if (edges_.split) config.split = table().key_of(*edges_.split);
    for (const auto& [key, files] : edges_.sides)
      (key == "path" ? config.path : key == "val" ? config.val : config.test) = files;
    StringIndex ids;
    SharedTable read;
    try {
      return read_link_tables(config, {ids, false}, {ids, false}, "data.edges", nullptr, true, sides, read);
    } catch (const DataError&) {
      sides = {};
      return {};
    }
  }

  void study_links(bool is_one_type) {
    if (!is_one_type && !edges_.time) return;
    Array<Split> sides;
    const EdgeList edges = read_links(sides);
    if (edges_.time && !start_of_held_out(edges.times, sides)) {
      note(
          fmt::format("The times in {} are not used, as the links' own split does not follow them. So later "
                      "links help to "
                      "predict earlier ones. For a split by time, name the column as `time`, and set "
                      "data.split.by to time.",
                      table().describe(*std::exchange(edges_.time, {}))));
    }
    std::vector<std::pair<NodeId, NodeId>> pairs;
    for (std::size_t at = 0; at < edges.sources.size(); ++at) {
      if (!is_one_type || edges.sources[at] != edges.targets[at])
        pairs.emplace_back(edges.sources[at], edges.targets[at]);
    }
    if (pairs.empty()) return;
    const std::size_t rows = pairs.size();
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    edges_.repeated_share = 1 - static_cast<double>(pairs.size()) / static_cast<double>(rows);
    const auto has_reverse = [&](const auto& pair) {
      return std::ranges::binary_search(pairs, std::pair(pair.second, pair.first));
    };
    if (is_one_type)
      edges_.reversed_share =
          static_cast<double>(std::ranges::count_if(pairs, has_reverse)) / static_cast<double>(pairs.size());
  }

  void choose_time() {
    std::optional<std::size_t> unusable;
    for (std::size_t index = 0; index < table().columns.size(); ++index) {
      const ColumnProfile& own = table().columns[index];
      if (index == edges_.ends[0] || index == edges_.ends[1] || !own.holds_times()) continue;
      if (own.filled() < table().rows || own.values.size() < 3) {
        unusable = index;
      } else if (!edges_.time || (own.survey.dates > 0 && table().columns[*edges_.time].survey.dates == 0)) {
        edges_.time = index;
      }
    }
    if (edges_.time || !unusable) return;
    note(
        fmt::format("The times in {} are not used, as some are missing or nearly all are the same. So the "
                    "split is random, and later links help "
                    "to predict earlier ones. Name the column as `time` once every row has one.",
                    table().describe(*unusable)));
  }

  UserFiles& files_;
  const std::vector<TableProfile>& tables_;
  const std::vector<TableKeys>& keys_;
  std::set<std::string> names_;
  std::set<std::size_t> used_;
  EdgeGuess edges_;
  Schema schema_;
};

}  // namespace

Schema link_schema(UserFiles& files, const Keys& keys) { return LinkSchemaFinder(files, keys).run(); }

bool is_edge_list(const TableProfile& table) {
  const std::optional<Ends> ends = find_ends(table, {});
  if (!ends || ends->score < 0) return false;
  // Among many columns, any two will repeat their values.
  constexpr std::size_t kFewColumns = 5;
  if (table.columns[0].name.empty()) return table.columns.size() <= kFewColumns;
  return ends->score >= 2 || (table.columns.size() <= kFewColumns && !table.columns[0].is_key());
}

}  // namespace gnntrain
