#include "inspect/table_roles.h"

#include <algorithm>
#include <utility>

#include "inspect/mentions.h"

namespace gnntrain {
namespace {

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
