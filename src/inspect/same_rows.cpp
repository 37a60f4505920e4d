#include "inspect/same_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "inspect/overlap.h"

namespace gnntrain {
namespace {

// For each table, those that become part of it.
using Parts = std::map<std::size_t, std::vector<std::size_t>>;

// Profiles each table that gains parts anew, and removes the parts.
void replace_tables(std::vector<TableProfile>& tables, const Parts& parts,
                    FunctionRef<void(TableSource&, std::size_t whole, std::size_t part)> add) {
  std::set<std::string> gone;
  for (const auto& [whole, own] : parts) {
    TableSource source = static_cast<const TableSource&>(tables[whole]);
    for (const std::size_t part : own) {
      add(source, whole, part);
      source.other_names.push_back(tables[part].name);
      gone.insert(tables[part].name);
    }
    tables[whole] = profile_table(std::move(source));
  }
  std::erase_if(tables, [&](const TableProfile& table) { return gone.contains(table.name); });
}

// Of tables whose keys have one name, those that have no id in common and that an end of an edge names
// together.
std::vector<std::size_t> named_together(std::span<const TableProfile> tables, const Keys& keys,
                                        std::span<const std::size_t> alike,
                                        std::span<const ColumnProfile* const> ends) {
  StringIndex ids;
  std::vector<std::size_t> owners;
  for (const std::size_t table : alike) {
    const StringIndex& own = tables[table].columns[keys.tables[table].id.value()].values;
    bool is_apart = true;
    for (std::size_t i = 0; is_apart && i < own.size(); ++i)
      is_apart = ids.find(own[i]) == StringIndex::kAbsent;
    for (std::size_t i = 0; is_apart && i < own.size(); ++i) ids.add(own[i]);
    owners.resize(ids.size(), table);
  }
  if (owners.front() == owners.back()) return {};
  std::set<std::size_t> together;
  for (const ColumnProfile* end : ends) {
    std::set<std::size_t> named;
    std::size_t known = 0;
    for (std::size_t i = 0; i < end->values.size(); ++i) {
      const std::uint32_t id = ids.find(end->values[i]);
      if (id == StringIndex::kAbsent) continue;
      named.insert(owners[id]);
      ++known;
    }
    if (named.size() > 1 && 2 * known > end->values.size()) together.merge(named);
  }
  return {together.begin(), together.end()};
}

Parts find_stacks(std::span<const TableProfile> tables, const Keys& keys) {
  std::vector<const ColumnProfile*> ends;
  std::map<std::string, std::vector<std::size_t>> by_key;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const TableProfile& table = tables[index];
    const std::size_t before = ends.size();
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      if (looks_like_end(table, column)) ends.push_back(&table.columns[column]);
    }
    const std::optional<std::size_t> id = keys.tables[index].id;
    if (!id || table.config.format.table || (ends.size() > before && !keys.tables[index].references.empty()))
      continue;
    const std::string& name = table.columns[*id].name;
    by_key[name.empty() ? fmt::format("{} of {}", *id, table.columns.size())
                        : fold_name(name) + std::filesystem::path(table.file).extension().string()]
        .push_back(index);
  }
  Parts stacks;
  for (const auto& [name, alike] : by_key) {
    const std::vector<std::size_t> together =
        alike.size() > 1 ? named_together(tables, keys, alike, ends) : std::vector<std::size_t>();
    if (!together.empty()) stacks[together[0]].assign(together.begin() + 1, together.end());
  }
  return stacks;
}

// The tables that a column names by more than its values.
std::set<std::size_t> named_tables(const Keys& keys) {
  std::set<std::size_t> named;
  for (const TableKeys& own : keys.tables) {
    for (const Reference& reference : own.references) {
      if (reference.is_named && reference.holds()) named.insert(reference.target);
    }
  }
  return named;
}

// A table whose own ids are those of another, unless further tables name it or it is a list of edges.
Parts find_joins(std::span<const TableProfile> tables, const Keys& keys) {
  const std::set<std::size_t> named = named_tables(keys);
  std::map<std::size_t, std::size_t> wholes;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const TableKeys& own = keys.tables[index];
    const Reference* reference = own.id ? own.of(*own.id) : nullptr;
    if (reference == nullptr || reference->certainty != Certainty::sure || named.contains(index) ||
        !tables[index].columns[*own.id].is_unique())
      continue;
    if (reference->target != index && (own.references.size() < 2 || tables[index].columns.size() > 2))
      wholes[index] = reference->target;
  }
  Parts joins;
  for (auto [part, whole] : wholes) {
    for (std::size_t steps = 0; wholes.contains(whole) && steps < wholes.size(); ++steps)
      whole = wholes.at(whole);
    if (!wholes.contains(whole)) joins[whole].push_back(part);
  }
  return joins;
}

// Where both keys are just `id` and count the rows, the tables must have the same ids or be named as such
// parts are.
void add_twins(std::span<const TableProfile> tables, const Keys& keys, Parts& joins,
               std::vector<std::string>& notes) {
  const std::set<std::size_t> named = named_tables(keys);
  const auto is_part = [&](std::size_t index) {
    return has_word(tables[index].name, {"label", "labels", "class", "classes", "target", "targets",
                                         "feature", "features", "attributes", "split", "splits"});
  };
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const TableKeys& own = keys.tables[index];
    if (own.id && own.of(*own.id) == nullptr && tables[index].columns[*own.id].is_unique())
      order.push_back(index);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    return std::tuple(tables[index].rows, named.contains(index), tables[index].columns.size());
  });
  // Among the tables whose keys have its key's name, a part is about the one that it is named after, or else
  // one with as many rows, or else the largest.
  std::map<std::pair<std::string, std::string>, std::size_t> by_name;
  std::map<std::pair<std::string, std::size_t>, std::size_t> by_rows;
  std::map<std::string, std::size_t> largest;
  std::set<std::size_t> parts;
  for (const std::size_t index : order) {
    const std::string key = fold_name(tables[index].columns[keys.tables[index].id.value()].name);
    if (const Words stem = table_stem(tables[index].name); stem.size() == 1 && !is_part(index))
      by_name.emplace(std::pair(key, stem[0]), index);
  }
  for (const std::size_t index : order) {
    const ColumnProfile& ids = tables[index].columns[keys.tables[index].id.value()];
    const std::string key = fold_name(ids.name);
    const std::size_t as_long = by_rows.emplace(std::pair(key, tables[index].rows), index).first->second;
    std::size_t whole = largest.emplace(key, index).first->second;
    if (as_long != index) whole = as_long;
    for (const std::string& word : is_part(index) ? table_stem(tables[index].name) : Words()) {
      if (const auto found = by_name.find({key, word});
          found != by_name.end() && !parts.contains(found->second))
        whole = found->second;
    }
    if (whole == index || parts.contains(whole) || named.contains(index) || joins.contains(index) ||
        std::ranges::any_of(keys.tables[index].references, &Reference::holds))
      continue;
    const bool is_named_so = is_part(index) || is_part(whole);
    if ((!is_named_so && tables[index].rows != tables[whole].rows) ||
        count_unknown(ids, tables[whole].columns[keys.tables[whole].id.value()]) > 0)
      continue;
    joins[whole].push_back(index);
    parts.insert(index);
    if (!is_named_so)
      notes.push_back(
          fmt::format("{} has the same ids as {}, and is joined to it; remove it from `join` if they are not "
                      "about the same things.",
                      tables[index].name, tables[whole].name));
  }
}

}  // namespace

Keys unite_tables(UserFiles& files) {
  std::vector<TableProfile>& tables = files.tables;
  Keys keys = find_keys(tables);
  if (const Parts stacks = find_stacks(tables, keys); !stacks.empty()) {
    replace_tables(tables, stacks, [&](TableSource& source, std::size_t whole, std::size_t part) {
      std::ranges::copy(tables[part].config.path, std::back_inserter(source.config.path));
      source.config.format.allows_absent_columns |=
          tables[part].config.format.allows_absent_columns ||
          !std::ranges::is_permutation(tables[whole].columns, tables[part].columns, {}, &ColumnProfile::name,
                                       &ColumnProfile::name);
    });
    keys = find_keys(tables);
  }
  Parts joins = find_joins(tables, keys);
  add_twins(tables, keys, joins, files.notes);
  if (joins.empty()) return keys;
  replace_tables(tables, joins, [&](TableSource& source, std::size_t whole, std::size_t part) {
    source.config.id = tables[whole].key_of(keys.tables[whole].id.value());
    source.config.join.push_back({static_cast<const TableConfig&>(tables[part].config),
                                  tables[part].key_of(keys.tables[part].id.value())});
    std::ranges::copy(tables[part].declared.references, std::back_inserter(source.declared.references));
    std::erase_if(source.declared.references, [&](const StoredTable::Reference& reference) {
      return reference.column == source.declared.key;
    });
  });
  return find_keys(tables);
}

}  // namespace gnntrain
