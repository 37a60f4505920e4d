#include "inspect/table_roles.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace gnntrain {
namespace {

constexpr std::size_t kSampledValues = 2000;
constexpr double kLeastKnown = 0.5;     // Of the ids in a column of edges.
constexpr double kLeastEvidence = 0.1;  // That a column names nodes, in a table with other columns too.

// The share of a column's distinct values that are among `ids`.
double share_in(const ColumnProfile& column, const ColumnProfile& ids) {
  const std::size_t step = 1 + column.values.size() / kSampledValues;
  double tried = 0;
  double found = 0;
  for (std::size_t i = 0; i < column.values.size(); i += step, ++tried) {
    std::string_view value = column.values[i];
    if (value.ends_with(".0")) value.remove_suffix(2);  // The import explains what is wrong with these.
    if (ids.values.find(value) != StringIndex::kAbsent ||
        ids.values.find(column.values[i]) != StringIndex::kAbsent)
      ++found;
  }
  return found / std::max(tried, 1.0);
}

bool names_source(const ColumnProfile& column) {
  return has_word(column.name, {"source", "src", "from", "start"});
}
bool names_target(const ColumnProfile& column) {
  return has_word(column.name, {"target", "dst", "dest", "destination", "to", "end"});
}

bool names_an_end(const TableProfile& table, std::size_t column) {
  return (names_source(table.columns[column]) && std::ranges::any_of(table.columns, names_target)) ||
         (names_target(table.columns[column]) && std::ranges::any_of(table.columns, names_source));
}

// As "movie_id" does "imdb_movies".
bool names_table(const ColumnProfile& column, const TableProfile& table) {
  const std::string last = words_of(table.name).back();
  return std::ranges::any_of(words_of(column.name), [&](const std::string& word) {
    return word + "s" == last || word + "es" == last ||
           (word == last && !has_word(word, {"source", "target"}));
  });
}

std::vector<std::size_t> keys_of(const TableProfile& table) {
  std::vector<std::size_t> keys;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (table.is_key(column) && !names_an_end(table, column)) keys.push_back(column);
  }
  return keys;
}

bool are_one_table(const TableProfile& first, const TableProfile& second,
                   const std::vector<TableProfile>& tables) {
  constexpr double kLeastOfEach = 0.02;
  for (const std::size_t key : keys_of(first)) {
    for (const std::size_t other_key : keys_of(second)) {
      const ColumnProfile& ids = first.columns[key];
      const ColumnProfile& others = second.columns[other_key];
      if (fold_name(ids.name) != fold_name(others.name) || share_in(others, ids) > 0) continue;
      if (ids.name.empty() && (key != other_key || first.columns.size() != second.columns.size())) continue;
      for (const TableProfile& table : tables) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
          const ColumnProfile& ends = table.columns[column];
          if (&table != &first && &table != &second && !table.is_key(column) &&
              share_in(ends, ids) > kLeastOfEach && share_in(ends, others) > kLeastOfEach &&
              (table.columns.size() == 2 || names_an_end(table, column) ||
               share_in(others, ends) > kLeastKnown)) {
            return true;
          }
        }
      }
    }
  }
  return false;
}

void join_parts(std::vector<TableProfile>& tables) {
  for (std::size_t first = 0; first < tables.size(); ++first) {
    for (std::size_t second = first + 1; second < tables.size(); ++second) {
      if (!are_one_table(tables[first], tables[second], tables)) continue;
      TableConfig config = tables[first].config;
      config.path.insert(config.path.end(), tables[second].config.path.begin(),
                         tables[second].config.path.end());
      config.format.allows_absent_columns |= !std::ranges::is_permutation(
          tables[first].columns, tables[second].columns, {}, &ColumnProfile::name, &ColumnProfile::name);
      tables[first] = profile_table(config);
      tables.erase(tables.begin() + static_cast<std::ptrdiff_t>(second--));
    }
  }
}

// A column that may name the rows of another table.
struct Mention {
  std::size_t column = 0;
  NodeRole nodes;
  double score = 0;
  bool is_named_so = false;
};

std::vector<Mention> mentions_in(const std::vector<TableProfile>& tables, std::size_t index) {
  const TableProfile& table = tables[index];
  std::vector<Mention> mentions;
  for (std::size_t other = 0; other < tables.size(); ++other) {
    for (const std::size_t key : other == index ? std::vector<std::size_t>() : keys_of(tables[other])) {
      const ColumnProfile& ids = tables[other].columns[key];
      for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const ColumnProfile& ends = table.columns[column];
        const double known = ends.may_hold_ids && !ends.is_row_number ? share_in(ends, ids) : 0;
        if (known < kLeastKnown) continue;
        const auto count = static_cast<double>(ends.values.size());
        const double overlap = known * count / (count * (1 - known) + static_cast<double>(ids.values.size()));
        const bool is_namesake = words_of(ends.name).size() > 1 && words_of(ends.name) == words_of(ids.name);
        const bool is_named_so = is_namesake || names_table(ends, tables[other]);
        const double score = overlap * known + (is_namesake ? 0.5 : 0) +
                             (names_table(ends, tables[other]) ? 0.5 : 0) +
                             (names_an_end(table, column) ? 1 : 0) + (table.columns.size() == 2 ? 0.1 : 0) +
                             (has_word(ids.name, {"id"}) ? 0.01 : 0) - (ids.is_row_number ? 0.01 : 0);
        if (score >= kLeastEvidence) mentions.push_back({column, {other, key}, score, is_named_so});
      }
    }
  }
  return mentions;
}

struct Candidate {
  Mention source;
  Mention target;
  double score = 0;
};

class RoleFinder {
 public:
  explicit RoleFinder(const std::vector<TableProfile>& tables)
      : tables_(tables), holds_edges_(tables.size()) {
    for (std::size_t table = 0; table < tables.size(); ++table)
      mentions_.push_back(mentions_in(tables, table));
    // An edge table with one edge for each node has a key too, but is the less likely one to be meant.
    std::vector<double> scores;
    for (std::size_t table = 0; table < tables.size(); ++table) scores.push_back(best_edges(table).score);
    for (std::vector<Mention>& mentions : mentions_) {
      for (Mention& mention : mentions) mention.score /= 1 + scores[mention.nodes.table] / 4;
    }
  }

  TableRoles run() {
    while (add_best_edge_table()) {
    }
    for (std::size_t table = 0; table < tables_.size(); ++table) add_references(table);
    return std::move(roles_);
  }

 private:
  const NodeRole* role_of(std::size_t table) const {
    const auto found = std::ranges::find(roles_.nodes, table, &NodeRole::table);
    return found == roles_.nodes.end() ? nullptr : &*found;
  }

  bool is_open(const Mention& mention) const {
    const NodeRole* role = role_of(mention.nodes.table);
    return !holds_edges_[mention.nodes.table] && (role == nullptr || role->id == mention.nodes.id);
  }

  EndRole end_of(const Mention& mention) {
    if (role_of(mention.nodes.table) == nullptr) roles_.nodes.push_back(mention.nodes);
    return {mention.column, static_cast<std::size_t>(role_of(mention.nodes.table) - roles_.nodes.data())};
  }

  Candidate best_edges(std::size_t table) const {
    const bool is_named_so =
        has_word(tables_[table].name, {"edge", "edges", "edgelist", "rels", "relations"});
    Candidate best;
    for (const Mention& source : mentions_[table]) {
      for (const Mention& target : mentions_[table]) {
        const bool has_two_keys =
            source.nodes.table == target.nodes.table && source.nodes.id != target.nodes.id;
        if (source.column >= target.column || has_two_keys || !is_open(source) || !is_open(target)) continue;
        const double score = std::min(source.score, target.score) + (source.score + target.score) / 8 +
                             (is_named_so ? 0.5 : 0) + (target.column == 1 ? 0.05 : 0);
        if (score > best.score) best = {source, target, score};
      }
    }
    return best;
  }

  bool add_best_edge_table() {
    std::size_t chosen = 0;
    Candidate best;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      if (holds_edges_[table] || role_of(table) != nullptr) continue;
      const Candidate own = best_edges(table);
      if (own.score <= best.score) continue;
      best = own;
      chosen = table;
    }
    if (best.score == 0) return false;
    const std::vector<ColumnProfile>& columns = tables_[chosen].columns;
    if (names_target(columns[best.source.column]) && names_source(columns[best.target.column]))
      std::swap(best.source, best.target);
    holds_edges_[chosen] = true;
    roles_.edges.push_back({chosen, end_of(best.source), end_of(best.target)});
    return true;
  }

  // Such as the column customer_id of a table of orders.
  void add_references(std::size_t table) {
    const std::vector<std::size_t> keys = keys_of(tables_[table]);
    if (holds_edges_[table] || keys.empty()) return;
    const NodeRole own = role_of(table) != nullptr ? *role_of(table) : NodeRole{table, keys[0]};
    std::vector<Mention> mentions = mentions_[table];
    std::ranges::stable_sort(mentions, std::greater(), &Mention::score);
    std::vector<std::size_t> taken = {own.id};
    for (const Mention& mention : mentions) {
      if (!mention.is_named_so || !is_open(mention) || std::ranges::count(taken, mention.column) > 0)
        continue;
      taken.push_back(mention.column);
      roles_.edges.push_back({table, end_of({own.id, own}), end_of(mention)});
    }
  }

  const std::vector<TableProfile>& tables_;
  std::vector<std::vector<Mention>> mentions_;
  std::vector<bool> holds_edges_;
  TableRoles roles_;
};

}  // namespace

TableRoles find_roles(std::vector<TableProfile>& tables) {
  join_parts(tables);
  return RoleFinder(tables).run();
}

}  // namespace gnntrain
