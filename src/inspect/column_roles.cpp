#include "inspect/column_roles.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "base/unicode.h"
#include "dataset/node_columns.h"
#include "table/values.h"

namespace gnntrain {
namespace {

constexpr std::size_t kMostNumberedClasses = 100;
constexpr std::size_t kMostClasses = 1000;
constexpr std::size_t kMostVocabulary = 100'000;

bool is_named_as_id(const ColumnProfile& column) {
  return !column.has_fractions &&
         (column.naming.id == IdWord::strong ||
          (column.naming.id == IdWord::weak && has_word(column.name, {"index", "idx"})));
}

// Such as a postal code, whose size means nothing.
bool is_named_as_code(const ColumnProfile& column) {
  return column.is_whole() && has_word(column.name, {"code", "zip", "zipcode", "postcode"});
}

// Such as basket_id or invoice: it ties together the rows of one occasion, and never comes again.
bool names_occasions(const ColumnProfile& column) {
  const ColumnName& naming = column.naming;
  const bool is_bare = naming.stem.size() == 1 && !naming.is_plural;
  return !naming.stem.empty() && (naming.id != IdWord::none || is_bare) &&
         std::ranges::count(table_stem("basket cart invoice order receipt session ticket transaction visit"),
                            naming.stem.back()) > 0;
}

// Whole numbers that all differ, and either count the rows or are long and equally long.
bool is_serial_number(const ColumnProfile& column) {
  if (!column.is_numeric() || column.has_fractions || !column.is_unique()) return false;
  if (column.survey.rows <= kFewValues) return false;
  if (column.holds_times() || column.naming.is_measure) return false;
  return column.most - column.least < static_cast<double>(column.survey.rows) ||
         (column.least >= 1e7 && column.most < 10 * column.least);
}

// A few large values would squeeze all others together when the column is standardised.
bool is_skewed(const ColumnProfile& column) {
  const double largest = std::max(column.most, -column.least);
  return largest > 100 && largest > 20 * column.sum / static_cast<double>(column.survey.numbers);
}

FeatureGuess leave_out(std::string why, bool suits_auto = false) { return {{}, std::move(why), suits_auto}; }

FeatureGuess leave_out_for(const ColumnSurvey::Cell& cell, const char* others) {
  return {.remark = fmt::format("row {} has {} among {}; correct it to use the column", cell.row + 1,
                                quote(cell.text), others),
          .is_dirty = true};
}

FeatureGuess with_fill_rule(FeatureType type, const ColumnProfile& column) {
  FeatureGuess guess{FeatureConfig{type}, "", !column.has_gaps};
  if (!column.has_gaps) return guess;
  guess.config->missing = Missing::mean;
  const std::size_t missing = column.survey.rows - column.filled();
  guess.remark = missing > 0 ? fmt::format("missing in {} of {} rows", missing, column.survey.rows)
                             : "some values are missing or infinite";
  return guess;
}

FeatureGuess guess_number(const ColumnProfile& column) {
  if (column.survey.flags == column.survey.rows) return {FeatureConfig(), "0 or 1", true};
  FeatureGuess guess = with_fill_rule(FeatureType::number, column);
  const bool is_huge = std::max(column.most, -column.least) > std::numeric_limits<float>::max();
  if (is_skewed(column) || is_huge) guess.config->transform = Transform::log;
  guess.suits_auto &= !is_huge;
  return guess;
}

// Titles and descriptions have several words, of which many come again. People's names and addresses on the
// web do not.
bool is_free_text(const ColumnProfile& column) {
  constexpr std::size_t kSampledCells = 1000;
  std::map<std::string, std::size_t, std::less<>> counts;
  double cells = 0;
  double spaced = 0;
  double words = 0;
  double repeated = 0;
  for (std::size_t i = 0; i < column.values.size(); i += 1 + column.values.size() / kSampledCells, ++cells) {
    spaced +=
        std::ranges::any_of(column.values[i], [](char c) { return c == ' ' || (c & 0x80) != 0; }) ? 1 : 0;
    std::set<std::string> own;
    for_each_folded_word(column.values[i], [&](std::string_view word) { own.emplace(word); });
    for (const std::string& word : own) {
      if (word[0] >= '0' && word[0] <= '9') continue;
      ++words;
      repeated += counts[word]++ > 0 ? 1 : 0;
    }
  }
  const bool is_named_so = has_word(column.name, {"title", "description", "text", "comment", "review",
                                                  "summary", "abstract", "caption", "message"});
  return cells > kFewValues && 4 * spaced > cells && words > (is_named_so ? 1.2 : 2.4) * cells &&
         20 * repeated > words;
}

// Sentences have a bar here and there too.
bool is_prose(const ColumnProfile& column) {
  return 2 * column.survey.with_bar < column.survey.words && is_free_text(column);
}

// As a category, an id with very many values would only let a model learn its rows by heart.
std::optional<FeatureGuess> leave_out_grouping_id(const ColumnProfile& column) {
  constexpr std::size_t kFewRowsForAValue = 20;
  const std::size_t distinct = column.values.size();
  if (distinct <= kMostClasses || column.has_fractions || column.holds_times()) return std::nullopt;
  const bool is_occasion = names_occasions(column);
  if (!is_occasion && !(is_named_as_id(column) && column.counted < kFewRowsForAValue * distinct))
    return std::nullopt;
  return FeatureGuess{.remark = fmt::format("an id with {} values, which only groups the rows", distinct),
                      .is_rare_id = !is_occasion,
                      .is_occasion = is_occasion};
}

// It sees the distinct numbers too, and so may leave out what the cells alone would not.
FeatureGuess guess_words(const ColumnProfile& column, TypeGuess::Doubt doubt) {
  const ColumnSurvey& survey = column.survey;
  const std::size_t distinct = column.values.size();
  if (doubt == TypeGuess::Doubt::stray_among_numbers && distinct > kFewValues)
    return leave_out_for(survey.first_word.value(), "numbers");
  if (doubt == TypeGuess::Doubt::stray_among_dates)
    return leave_out_for(survey.first_undated.value(), "dates");
  const bool has_no_repeats = distinct == survey.rows && distinct > 2;
  const bool is_category =
      column.may_hold_ids && !has_no_repeats && (distinct <= kFewValues || 2 * distinct <= column.counted);
  if ((!is_category || distinct > kMostClasses) && is_free_text(column))
    return {FeatureConfig{FeatureType::text}};
  if (!is_category)
    return leave_out("names or codes that seldom repeat", survey.numbers == 0 && distinct > kFewValues);
  FeatureGuess guess{FeatureConfig{FeatureType::category}, fmt::format("{} values", distinct),
                     survey.numbers == 0};
  if (distinct > kMostVocabulary) guess.config->buckets = kMostVocabulary;
  return guess;
}

// RecBole and Neo4j write a column's type after its name, as in gender:token.
std::optional<std::size_t> find_without_type(const TableProfile& table, const std::string& name) {
  std::optional<std::size_t> found = table.find(name);
  for (std::size_t column = 0; !found && column < table.columns.size(); ++column) {
    if (table.columns[column].name.starts_with(name + ':')) found = column;
  }
  return found;
}

}  // namespace

std::optional<LabelGuess> guess_label(const TableProfile& table, std::size_t index, bool is_chosen) {
  const ColumnProfile& column = table.columns[index];
  const ColumnSurvey& survey = column.survey;
  const LabelMarkers markers;
  std::vector<std::size_t> counts;
  std::size_t marked = 0;
  for (std::size_t i = 0; i < std::min(column.values.size(), 2 * kMostClasses); ++i) {
    if (markers.has(column.values[i]) && !means_missing(column.values[i])) marked += column.counts[i];
    if (!means_missing(column.values[i])) counts.push_back(column.counts[i]);
  }
  const bool is_numeric = survey.numbers > 0 && survey.words == marked;
  const bool is_y = fold_name(column.name) == "y" && (counts.size() <= kFewValues || !table.find("x"));
  const bool is_plainly_label =
      is_chosen || is_y ||
      (has_word(column.name, {"label", "class", "target"}) && column.naming.end == EndWord::none);
  const bool is_something_else =
      column.is_row_number || is_split(column) || has_word(column.name, {"mask"}) || column.holds_times() ||
      declared_type(column.name).value_or(FeatureConfig()).type == FeatureType::set ||
      (guess_type(survey).type == FeatureType::set && !is_plainly_label);
  if (counts.size() < 2 || survey.lists > survey.numbers || survey.dates > 0 ||
      (is_something_else && !is_chosen))
    return std::nullopt;

  LabelGuess guess;
  const bool has_repeats = counts.size() <= 2 || 2 * counts.size() <= column.filled();
  const bool is_quantity = column.naming.is_measure && counts.size() > kFewValues / 2;
  const std::size_t most_numbered = has_word(column.name, {"label", "class"}) ? kMostClasses
                                    : is_chosen && !is_named_as_id(column)    ? kFewValues
                                                                              : kMostNumberedClasses;
  if (is_numeric && (column.has_fractions || counts.size() > most_numbered || !has_repeats || is_quantity)) {
    if (!is_chosen && (is_named_as_id(column) || (is_serial_number(column) && !is_plainly_label)))
      return std::nullopt;
    guess = {.is_regression = true, .is_skewed = is_skewed(column) && column.least > 0, .content = "numbers"};
  } else if (has_repeats && counts.size() < (is_plainly_label ? 2 * kMostClasses : kMostClasses)) {
    const double balance =
        1 - static_cast<double>(std::ranges::max(counts)) / static_cast<double>(column.counted);
    guess.score = 1.5 + std::min(balance, 0.5) + (survey.words > 0 ? 0.2 : 0) -
                  (counts.size() > kMostNumberedClasses / 2 ? 1 : 0) - (is_named_as_id(column) ? 1 : 0);
    guess.content = fmt::format("{} classes", counts.size());
  } else {
    return std::nullopt;
  }
  const bool is_outcome =
      counts.size() <= 3 && has_word(column.name, {"fraud", "fraudulent", "churn", "churned", "outcome",
                                                   "spam", "illicit", "laundering", "defaulted"});
  guess.is_named_so = is_plainly_label || is_outcome;
  if (guess.is_named_so) guess.score += is_plainly_label && words_of(column.name).size() == 1 ? 6 : 4;
  if (has_word(column.name, {"category", "type", "genre", "subject", "section", "topic", "community", "group",
                             "department", "kind", "segment", "is"}))
    guess.score += 1;
  if (has_word(column.name, {"labels", "classes"})) guess.score += 2;  // Neo4j calls a node's types so.
  // A file of unlabelled nodes.
  if (table.config.format.allows_absent_columns && column.empty > 0) guess.score += 3;
  // The label is usually the last column, and a cell may be empty where it is to be predicted.
  guess.score += (index + 1 == table.columns.size() ? 0.8 : 0) + (column.empty > 0 ? 0.1 : 0);
  return guess;
}

std::pair<std::size_t, std::size_t> find_label(std::span<const TableProfile> tables,
                                               const std::string& name) {
  std::vector<std::pair<std::size_t, std::size_t>> found;
  std::vector<std::string> names;
  const TableProfile* meant = tables.size() == 1 ? tables.data() : nullptr;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const TableProfile& table = tables[index];
    std::optional<std::size_t> column = find_without_type(table, name);
    for (std::size_t dot = name.find('.'); !column && dot != name.npos; dot = name.find('.', dot + 1)) {
      const auto is_meant = [&](const std::string& own) {
        return fold_name(own) == fold_name(name.substr(0, dot)) ||
               words_of(own, true) == words_of(name.substr(0, dot), true);
      };
      const bool is_part = std::ranges::any_of(table.other_names, is_meant);
      // A joined column has its table's name before it, if another has its own.
      if (is_part) column = table.find(name.substr(0, dot) + '_' + name.substr(dot + 1));
      if (!is_part && !is_meant(table.name)) continue;
      meant = &table;
      if (!column) column = find_without_type(table, name.substr(dot + 1));
    }
    if (column) found.emplace_back(index, *column);
    if (column) names.push_back(table.describe(*column));
  }
  if (found.size() > 1)
    throw ConfigError(fmt::format("several tables have the column {}", quote(name)),
                      fmt::format("give --label one of {}", fmt::join(names, ", ")));
  if (found.empty() && meant != nullptr) {
    constexpr std::size_t kMostListed = 40;
    for (std::size_t column = 0; column < std::min(meant->columns.size(), kMostListed); ++column)
      names.push_back(meant->describe(column));
    throw ConfigError(fmt::format("no table has the column {}", quote(name)),
                      fmt::format("give --label one of {}", fmt::join(names, ", ")));
  }
  if (found.empty()) {
    for (const TableProfile& table : tables) names.push_back(table.name);
    throw ConfigError(
        fmt::format("no table has the column {}", quote(name)),
        fmt::format("give --label as TABLE.COLUMN, with one of the tables {}", fmt::join(names, ", ")));
  }
  const auto [table, column] = found[0];
  if (guess_label(tables[table], column, true)) return found[0];
  throw DataError({tables[table].file},
                  fmt::format("{} has neither numbers nor a few classes that repeat", names[0]),
                  "give --label another column");
}

bool is_split(const ColumnProfile& column) {
  bool has_train = false;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    const std::optional<Split> side = parse_side(column.values[i]);
    if (!side) return false;
    has_train |= side == Split::train;
  }
  return has_train;
}

FeatureGuess guess_feature(const TableProfile& table, std::size_t index) {
  const ColumnProfile& column = table.columns[index];
  const ColumnSurvey& survey = column.survey;
  if (column.kind == ColumnKind::unusable) return leave_out("records or nested lists", true);
  if (column.is_row_number) return leave_out("row numbers", true);
  if (column.filled() == 0) return leave_out("empty", true);
  if (column.values.size() == 1 && column.empty == 0) return leave_out("the same in every row", true);
  if (is_split(column) || has_word(column.name, {"mask", "split", "fold"}))
    return leave_out("seems to be a split; for that, write train, val or test in one column");
  if (const std::optional<FeatureConfig> declared = declared_type(column.name);
      declared && declared->type == FeatureType::set)
    return {declared, "", true};
  if (survey.other_currency) return leave_out_for(*survey.other_currency, "amounts in another currency");
  const auto [type, doubt] = guess_type(survey);
  if (doubt == TypeGuess::Doubt::ragged) return {FeatureConfig{type}, "lists of unequal length"};
  if (type == FeatureType::set && (survey.member_lists > 0 || !is_prose(column)))
    return {FeatureConfig{type}, "", true};
  if (type == FeatureType::vector) return with_fill_rule(type, column);
  if (is_serial_number(column) || (is_named_as_id(column) && 2 * column.values.size() > column.filled()))
    return {.remark = "looks like an id", .is_occasion = names_occasions(column)};
  if (std::optional<FeatureGuess> grouping = leave_out_grouping_id(column)) return *std::move(grouping);
  if (type == FeatureType::number && !is_named_as_id(column) && !is_named_as_code(column) &&
      !declared_type(column.name))
    return guess_number(column);
  return type == FeatureType::date ? with_fill_rule(type, column) : guess_words(column, doubt);
}

}  // namespace gnntrain
