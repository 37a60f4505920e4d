#include "inspect/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "inspect/overlap.h"

namespace gnntrain {
namespace {

constexpr double kLeastKnown = 0.5;
constexpr double kMostlyKnown = 0.9;
constexpr double kDeclaredScore = 100;

std::string joined(std::span<const std::string> words) { return fmt::format("{}", fmt::join(words, "")); }

struct Key {
  std::size_t table = 0;
  std::size_t column = 0;
  double score = 0;
  bool is_first = false;  // The likeliest of its table.
  bool is_own = false;    // It is named as its table is, or just id.

  // Whether it may be named without any hint from the column that names it.
  bool is_plain() const { return score >= 2; }
};

// How a column's name points to a key.
enum class NameMatch {
  none,
  loose,  // item_id to order_items
  role,   // billing_address_id to addresses
  exact
};

bool may_refer(const ColumnProfile& column) {
  return column.may_hold_ids && !column.is_row_number && column.filled() > 0 &&
         !(column.is_numeric() && column.has_fractions);
}

// Whether the two ends are named as those of any graph are, or as two of one kind: id_1, user_a, from_page.
bool has_plain_ends(const TableProfile& table, std::size_t column) {
  const ColumnName& naming = table.columns[column].naming;
  return naming.core.empty() ||
         (column < 2 && table.columns[0].naming.core == table.columns[1].naming.core) ||
         has_word(table.name, {"edge", "edges", "edgelist"});
}

class KeyFinder {
 public:
  explicit KeyFinder(std::span<const TableProfile> tables) : tables_(tables), keys_of_(tables.size()) {
    for (const TableProfile& table : tables) table_stems_.insert(joined(table_stem(table.name)));
    for (std::size_t table = 0; table < tables.size(); ++table) add_keys(table);
    for (std::size_t key = 0; key < keys_.size(); ++key) index_names(key);
    for (auto* index : {&by_name_, &by_name_end_}) {
      constexpr std::size_t kMostNamesakes = 16;
      for (auto& [name, keys] : *index) {
        std::ranges::stable_sort(keys, std::greater(), [&](std::size_t key) { return rank_of(keys_[key]); });
        keys.resize(std::min(keys.size(), kMostNamesakes));
      }
    }
    found_.tables.resize(tables.size());
  }

  Keys run() {
    std::vector<Reference> open;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      const std::set<std::size_t> declared = add_declared(table);
      const std::vector<std::size_t> originals = tables_[table].originals();
      for (std::size_t column = 0; column < tables_[table].columns.size(); ++column) {
        if (declared.contains(column) || originals[column] != column ||
            !may_refer(tables_[table].columns[column]))
          continue;
        Reference named = by_names({table, column});
        (named.holds() ? references_ : open).push_back(named);
      }
    }
    add_by_values(open);
    pass_borrowed_keys();
    choose_ids();
    return std::move(found_);
  }

 private:
  const ColumnProfile& column_of(const Key& key) const { return tables_[key.table].columns[key.column]; }
  const ColumnProfile& column_of(const Reference& from) const {
    return tables_[from.table].columns[from.column];
  }

  // Of two tables with the same ids, the one that ranks higher is the one that they are the ids of.
  std::tuple<bool, bool, std::size_t, std::size_t, std::size_t> rank_of(const Key& key) const {
    const TableProfile& table = tables_[key.table];
    return {key.is_own, column_of(key).is_unique(), table.rows, table.columns.size(),
            tables_.size() - key.table};
  }

  void add_keys(std::size_t index) {
    constexpr std::size_t kMostKeys = 8;
    const TableProfile& table = tables_[index];
    const std::string stem = joined(table_stem(table.name));
    std::vector<Key> keys;
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      const ColumnProfile& column = table.columns[at];
      const ColumnName& naming = column.naming;
      const std::string own = joined(naming.stem);
      const bool is_declared = table.declared.key == column.name;
      Key key = {.table = index,
                 .column = at,
                 .is_own = own.empty() ? naming.id != IdWord::none : stem.ends_with(own)};
      const bool is_unlikely =
          (column.is_numeric() && column.has_fractions) || naming.is_measure || column.holds_times();
      if (!column.is_key() || (!is_declared && (naming.end != EndWord::none || (is_unlikely && at > 0))))
        continue;
      const bool is_foreign = !key.is_own && table_stems_.contains(own);
      key.score = 1 + (is_declared ? 100 : 0) + (key.is_own ? 8 : 0) +
                  (naming.id != IdWord::none && !is_foreign ? 2 : 0) +
                  (at == 0 && !column.is_row_number ? 2.1 : 0) + (column.is_unique() ? 0.4 : 0) -
                  (column.is_row_number ? 0.1 : 0);
      keys.push_back(key);
    }
    std::ranges::stable_sort(keys, std::greater(), &Key::score);
    for (Key& key : std::span(keys).first(std::min(keys.size(), kMostKeys))) {
      key.is_first = keys_of_[index].empty();
      keys_of_[index].push_back(keys_.size());
      keys_.push_back(key);
    }
  }

  void index_names(std::size_t number) {
    const Key& key = keys_[number];
    const Words stem = table_stem(tables_[key.table].name);
    for (std::size_t first = 0; first < stem.size(); ++first)
      (first == 0 ? by_name_ : by_name_end_)[joined(std::span(stem).subspan(first))].push_back(number);
    const std::string own = joined(column_of(key).naming.stem);
    if (key.is_plain() && own != joined(stem) && !is_among(own, {"", "nam", "titl"}) &&
        (key.is_first || !table_stems_.contains(own)))
      by_name_[own].push_back(number);
  }

  // Returns the columns that the file declares as foreign keys.
  std::set<std::size_t> add_declared(std::size_t index) {
    const TableProfile& table = tables_[index];
    if (stored_.empty() && !table.declared.references.empty()) {
      for (std::size_t at = 0; at < tables_.size(); ++at)
        stored_[{tables_[at].config.path[0], fold_name(tables_[at].declared.name)}] = at;
    }
    std::set<std::size_t> columns;
    for (const StoredTable::Reference& declared : table.declared.references) {
      const std::optional<std::size_t> column = table.find(declared.column);
      const auto target = stored_.find({table.config.path[0], fold_name(declared.table)});
      if (!column || target == stored_.end() || table.columns[*column].filled() == 0) continue;
      const TableProfile& other = tables_[target->second];
      const std::optional<std::size_t> key =
          other.find(declared.key.empty() ? other.declared.key.value_or("") : declared.key);
      if (!key || !other.columns[*key].is_key() || !columns.insert(*column).second) continue;
      const bool is_known = overlap_of(table.columns[*column], other.columns[*key]).known > 0;
      references_.push_back({index, *column, target->second, *key,
                             is_known ? Certainty::sure : Certainty::doubt,
                             is_known ? "declared" : "it is declared so, but none of its values is there",
                             true, kDeclaredScore});
    }
    return columns;
  }

  // The key of the column's table that the column is, if it is the likeliest one.
  const Key* first_key(const Reference& from) const {
    const std::vector<std::size_t>& keys = keys_of_[from.table];
    return !keys.empty() && keys_[keys[0]].column == from.column && keys_[keys[0]].is_plain()
               ? &keys_[keys[0]]
               : nullptr;
  }

  bool may_name(const Reference& from, const Key& key) const {
    const Key* own = first_key(from);
    if (own != nullptr) return key.table != from.table && rank_of(key) > rank_of(*own);
    // A column that repeats its row's own id is another name for it.
    return key.table != from.table || (key.is_first && !column_of(from).mostly_repeats(column_of(key)));
  }

  // `best` becomes the column's reference to the key, if that scores higher. Where two tables fit alike and
  // nothing tells which is meant, neither is sure.
  void consider(Reference& best, const Key& key, Certainty certainty, const char* evidence, double score,
                bool is_decisive) const {
    Reference own = {
        best.table, best.column, key.table,     key.column,
        certainty,  evidence,    best.is_named, score + (certainty == Certainty::doubt ? 0 : 20)};
    const bool is_tie = !is_decisive && best.holds() && own.holds() && best.target != own.target &&
                        std::abs(best.score - own.score) < 0.05;
    if (own.score > best.score) best = own;
    if (!is_tie) return;
    best.certainty = looks_like_end(tables_[best.table], best.column) ? Certainty::guess : Certainty::doubt;
    best.evidence = "another table's ids fit as well";
  }

  void consider_named(Reference& best, const Key& key, NameMatch match) const {
    const ColumnProfile& column = column_of(best);
    const ColumnName& naming = column.naming;
    const bool is_own_table = key.table == best.table;
    if (!may_name(best, key) || (first_key(best) != nullptr && match != NameMatch::exact)) return;
    const Overlap overlap = overlap_of(column, column_of(key));
    const bool is_id = naming.id == IdWord::strong || naming.end != EndWord::none;
    const bool is_namesake =
        naming.stem == column_of(key).naming.stem && naming.id == column_of(key).naming.id && key.is_plain();
    const bool spans = overlap.covered >= 0.5 || overlap.reaches_last;
    // In its own table, order_number is no other order.
    if (is_own_table && !overlap.is_telling && (match != NameMatch::role || !is_id)) return;
    // A key that nothing names as one is likelier a column that happens to have no repeats.
    if (!key.is_plain() && !overlap.is_telling) return;

    bool is_sure = overlap.is_telling &&
                   overlap.known >= (match == NameMatch::exact ? is_id ? 0.05 : kLeastKnown : kMostlyKnown);
    if (match == NameMatch::exact)
      is_sure |= overlap.known >= kLeastKnown &&
                 (is_id || is_namesake || (spans && !naming.is_plural && !naming.is_measure));
    if (match != NameMatch::exact)
      is_sure |= overlap.known >= kMostlyKnown && is_id && (match == NameMatch::role || spans);
    // A column that is named as its own table is what that table tells, as sources.source is. Some of its
    // values may be spelled like ids and yet name no rows.
    if (is_own_table && match == NameMatch::exact && overlap.known < kMostlyKnown) is_sure = false;
    const bool is_doubt = naming.id != IdWord::none &&
                          (overlap.known >= kLeastKnown || (is_id && match == NameMatch::exact &&
                                                            key.is_first && first_key(best) == nullptr));
    if (!is_sure && !is_doubt) return;
    const char* evidence = is_sure              ? "by its name and values"
                           : overlap.known == 0 ? "its name fits, but none of its values is there"
                           : overlap.known < kMostlyKnown
                               ? "its name fits, but many of its values are not there"
                               : "its name fits only in part";
    const double score = 2 * static_cast<int>(match) + overlap.known + (is_namesake ? 0.5 : 0) +
                         (key.is_own ? 0.2 : 0) + (key.is_first ? 0.1 : 0);
    consider(best, key, is_sure ? Certainty::sure : Certainty::doubt, evidence, score,
             overlap.is_telling || is_namesake);
  }

  // The longest part of the name that a table or a key has decides.
  Reference by_names(Reference best) const {
    const ColumnName& naming = column_of(best).naming;
    const auto try_name = [&](const auto& index, std::span<const std::string> words, NameMatch match) {
      const auto keys = best.holds() || words.empty() ? index.end() : index.find(joined(words));
      if (keys == index.end()) return;
      for (const std::size_t key : keys->second) consider_named(best, keys_[key], match);
    };
    try_name(by_name_, naming.stem, NameMatch::exact);
    if (naming.core != naming.stem) try_name(by_name_, naming.core, NameMatch::role);
    for (const Words* words : {&naming.stem, &naming.core}) {
      for (std::size_t first = 1; first < words->size(); ++first)
        try_name(by_name_, std::span(*words).subspan(first), NameMatch::role);
    }
    try_name(by_name_end_, naming.stem, NameMatch::loose);
    if (naming.core != naming.stem) try_name(by_name_end_, naming.core, NameMatch::loose);
    best.is_named = best.score > 0;
    return best;
  }

  void consider_values(Reference& best, const Key& key, bool has_named_end) const {
    const TableProfile& table = tables_[best.table];
    const ColumnProfile& column = column_of(best);
    const bool is_end = looks_like_end(table, best.column);
    if (!may_name(best, key) || (!key.is_plain() && !is_end) || (is_end && key.table == best.table)) return;
    const Overlap overlap = overlap_of(column, column_of(key));
    if (overlap.known < kLeastKnown) return;
    const bool is_mostly_known = overlap.known >= kMostlyKnown;
    const bool is_in_name =
        fmt::format("_{}_", fmt::join(table_stem(table.name), "_"))
            .find(fmt::format("_{}_", fmt::join(table_stem(tables_[key.table].name), "_"))) !=
        std::string::npos;
    const double score = overlap.known * (1 + overlap.covered) + (overlap.is_telling ? 2 : 0) +
                         (is_in_name ? 0.06 : 0) + (key.is_plain() ? 0.01 : 0) + (key.is_own ? 0.01 : 0);
    const auto offer = [&](Certainty certainty, const char* evidence) {
      consider(best, key, certainty, evidence, score, overlap.is_telling);
    };

    if (overlap.is_telling) {
      if (is_mostly_known || (is_end && has_plain_ends(table, best.column)))
        return offer(Certainty::sure, "by its values");
      if (is_end || column.naming.id != IdWord::none)
        offer(Certainty::doubt, "many of its values are not there");
      return;
    }
    if (first_key(best) != nullptr && !is_end) return;
    if (column.naming.is_of_own_kind && key.table == best.table && is_mostly_known)
      return offer(Certainty::sure, "by its name and values");
    const bool spans = overlap.covered >= 0.5 || overlap.reaches_last;
    if (is_end && has_plain_ends(table, best.column) && (spans || column.naming.end != EndWord::none))
      return offer(Certainty::sure, "by its values");
    // Any other small numbers must fit closely to be worth a question.
    constexpr std::size_t kFewestValues = 10;
    const bool is_id = column.naming.id == IdWord::strong;
    if (!is_mostly_known || !overlap.reaches_last || key.table == best.table ||
        (!is_id && (overlap.known < 1 || column.naming.is_plural || overlap.covered < 0.5 ||
                    column.values.size() < kFewestValues)))
      return;
    offer(is_end && !has_named_end && !is_id ? Certainty::guess : Certainty::doubt,
          "its numbers fit, but small numbers often do");
  }

  void add_by_values(std::vector<Reference> open) {
    std::vector<bool> has_named(tables_.size());
    for (const Reference& reference : references_) has_named[reference.table] = true;
    std::vector<const ColumnProfile*> columns;
    std::vector<const ColumnProfile*> keys;
    std::erase_if(open, [&](const Reference& from) {
      const ColumnProfile& column = column_of(from);
      return from.score == 0 &&
             (column.naming.is_measure || column.holds_times() || column.is_binary() ||
              column.values.size() < 2) &&
             column.naming.end == EndWord::none;
    });
    for (const Reference& from : open) columns.push_back(&column_of(from));
    for (const Key& key : keys_) keys.push_back(&column_of(key));
    const std::vector<std::vector<std::size_t>> likely = likely_keys(columns, keys);
    for (std::size_t at = 0; at < open.size(); ++at) {
      Reference best = {open[at].table, open[at].column};
      std::vector<std::size_t> tried = likely[at];
      if (columns[at]->naming.is_of_own_kind && !keys_of_[best.table].empty())
        tried.push_back(keys_of_[best.table][0]);
      for (const std::size_t key : tried) consider_values(best, keys_[key], has_named[best.table]);
      if (!best.holds() && open[at].score > 0) best = open[at];
      if (best.score > 0) references_.push_back(best);
    }
  }

  // Where details.customer_id is a key that holds the ids of customers, orders.customer_id names the
  // customers too, and not their details.
  void pass_borrowed_keys() {
    std::map<std::pair<std::size_t, std::size_t>, Reference> lenders;
    for (const Reference& from : references_) {
      const Key* own = first_key(from);
      if (own != nullptr && !own->is_own && from.certainty == Certainty::sure && from.target != from.table)
        lenders[{from.table, from.column}] = from;
    }
    for (Reference& from : references_) {
      const auto found = lenders.find({from.target, from.key});
      if (found == lenders.end() || !from.is_named || from.score == kDeclaredScore) continue;
      const Reference& lender = found->second;
      const ColumnProfile& column = column_of(from);
      const ColumnProfile& borrowed = column_of(lender);
      const ColumnProfile& ids = tables_[lender.target].columns[lender.key];
      if (&column == &ids || !joined(column.naming.stem).ends_with(joined(borrowed.naming.stem)) ||
          count_unknown(column, ids) > count_unknown(column, borrowed))
        continue;
      from.target = lender.target;
      from.key = lender.key;
    }
  }

  // A table has one column of ids: that which the other tables name most.
  void choose_ids() {
    std::vector<std::map<std::size_t, double>> support(tables_.size());
    for (const Reference& reference : references_)
      support[reference.target][reference.key] += reference.holds() ? reference.score : 0.1;
    for (std::size_t table = 0; table < tables_.size(); ++table) {
      TableKeys& own = found_.tables[table];
      for (const std::size_t number : keys_of_[table]) {
        const Key& key = keys_[number];
        if (!own.id && key.is_plain() && column_of(key).is_unique() &&
            (key.is_own || !column_of(key).has_fractions))
          own.id = key.column;
        if (support[table].contains(key.column)) support[table][key.column] += key.score;
      }
      if (!support[table].empty())
        own.id = std::ranges::max_element(support[table], {}, [](const auto& entry) {
                   return entry.second;
                 })->first;
    }
    std::ranges::sort(references_, {}, [](const Reference& reference) {
      return std::pair(reference.table, reference.column);
    });
    std::set<std::pair<std::size_t, std::size_t>> related;
    for (const Reference& reference : references_) {
      if (found_.tables[reference.target].id != reference.key) continue;
      found_.tables[reference.table].references.push_back(reference);
      found_.tables[reference.target].is_target |= reference.holds();
      related.emplace(reference.table, reference.target);
    }
    for (const Reference& reference : references_) {
      if (!reference.holds() || related.contains({reference.table, reference.target})) continue;
      const TableProfile& target = tables_[reference.target];
      found_.notes.push_back(
          fmt::format("{} holds values of {}, but makes no edges, as that table's `id` is {}.",
                      tables_[reference.table].describe(reference.column), target.describe(reference.key),
                      target.describe(found_.tables[reference.target].id.value())));
    }
  }

  std::span<const TableProfile> tables_;
  std::set<std::string> table_stems_;
  std::vector<Key> keys_;
  std::vector<std::vector<std::size_t>> keys_of_;  // The likeliest first.
  std::map<std::string, std::vector<std::size_t>> by_name_;
  std::map<std::string, std::vector<std::size_t>> by_name_end_;
  std::map<std::pair<std::filesystem::path, std::string>, std::size_t> stored_;
  std::vector<Reference> references_;
  Keys found_;
};

}  // namespace

const Reference* TableKeys::of(std::size_t column) const {
  const auto found = std::ranges::lower_bound(references, column, {}, &Reference::column);
  return found != references.end() && found->column == column ? &*found : nullptr;
}

Keys find_keys(std::span<const TableProfile> tables) { return KeyFinder(tables).run(); }

bool looks_like_end(const TableProfile& table, std::size_t column) {
  constexpr std::size_t kNarrow = 4;
  const std::vector<ColumnProfile>& columns = table.columns;
  if (columns[column].naming.end != EndWord::none) return true;
  const std::size_t first = columns[0].is_row_number ? 1 : 0;
  if (columns.size() < first + 2 || columns.size() > first + kNarrow || column < first || column > first + 1)
    return false;
  const ColumnProfile& one = columns[first];
  const ColumnProfile& other = columns[first + 1];
  const auto may_be_end = [](const ColumnProfile& own) {
    return may_refer(own) && !own.naming.is_measure && !own.holds_times() && own.values.size() > 2;
  };
  // One edge for each node makes a key of the first column, so then the names must not say that it is one.
  const bool are_alike = one.naming.core == other.naming.core && one.naming.id == other.naming.id &&
                         one.is_numeric() == other.is_numeric();
  return may_be_end(one) && may_be_end(other) &&
         (!one.is_key() ||
          (are_alike && columns.size() == first + 2 && 4 * other.values.size() > table.rows));
}

}  // namespace gnntrain
