#include "inspect/column_roles.h"

#include <fmt/core.h>

#include <algorithm>

namespace gnntrain {
namespace {

constexpr std::size_t kMostNumberedClasses = 100;
constexpr std::size_t kMostClasses = 1000;
constexpr std::size_t kMostVocabulary = 100'000;

std::size_t filled(const ColumnProfile& column) { return column.survey.numbers + column.survey.words; }

bool is_named_as_id(const ColumnProfile& column) {
  const std::vector<std::string> words = words_of(column.name);
  return !words.empty() && has_word(words.back(), {"id", "uid", "uuid", "guid", "key", "index", "idx"});
}

// Whole numbers that all differ, and either count the rows or are long and equally long.
bool is_serial_number(const ColumnProfile& column) {
  if (!column.is_numeric() || column.has_fractions || column.values.size() != column.survey.rows)
    return false;
  if (column.survey.rows <= kFewValues) return false;
  const bool is_time = has_word(column.name, {"time", "timestamp", "date", "created", "updated", "at"});
  return column.most - column.least < static_cast<double>(column.survey.rows) ||
         (column.least >= 1e7 && column.most < 10 * column.least && !is_time);
}

// A few large values would squeeze all others together when the column is standardised.
bool is_skewed(const ColumnProfile& column) {
  return column.least >= 0 && column.most > 100 &&
         column.most > 20 * column.sum / static_cast<double>(column.survey.numbers);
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
  const std::size_t missing = column.survey.rows - filled(column);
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

// It sees the distinct numbers too, and so may leave out what the cells alone would not.
FeatureGuess guess_words(const ColumnProfile& column, TypeGuess::Doubt doubt) {
  const ColumnSurvey& survey = column.survey;
  const std::size_t distinct = column.values.size();
  if (doubt == TypeGuess::Doubt::stray_among_numbers && distinct > kFewValues)
    return leave_out_for(survey.first_word.value(), "numbers");
  if (doubt == TypeGuess::Doubt::stray_among_dates)
    return leave_out_for(survey.first_undated.value(), "dates");
  const bool has_no_repeats = distinct == survey.rows && distinct > 2;
  if (!column.may_hold_ids || has_no_repeats || (distinct > kFewValues && 2 * distinct > filled(column)))
    return leave_out("names or free text", survey.numbers == 0 && distinct > kFewValues);
  FeatureGuess guess{FeatureConfig{FeatureType::category}, fmt::format("{} values", distinct),
                     survey.numbers == 0};
  if (distinct > kMostVocabulary) guess.config->buckets = kMostVocabulary;
  return guess;
}

}  // namespace

std::optional<LabelGuess> guess_label(const TableProfile& table, std::size_t index) {
  const ColumnProfile& column = table.columns[index];
  const ColumnSurvey& survey = column.survey;
  std::vector<std::size_t> counts;
  for (std::size_t i = 0; i < std::min(column.values.size(), 2 * kMostClasses); ++i) {
    if (!means_missing(column.values[i])) counts.push_back(column.counts[i]);
  }
  const bool is_named_so =
      has_word(column.name, {"label", "class", "target"}) || fold_name(column.name) == "y";
  if (counts.size() < 2 || column.is_row_number || is_split(column) || has_word(column.name, {"mask"}) ||
      survey.lists > survey.numbers || survey.dates > 0 ||
      (guess_type(survey).type == FeatureType::set && !is_named_so)) {
    return std::nullopt;
  }

  LabelGuess guess;
  const bool has_repeats = counts.size() <= 2 || 2 * counts.size() <= filled(column);
  const std::size_t most_numbered =
      has_word(column.name, {"label", "class"}) ? kMostClasses : kMostNumberedClasses;
  if (column.is_numeric() && (column.has_fractions || counts.size() > most_numbered || !has_repeats)) {
    if (is_named_as_id(column) || (is_serial_number(column) && !is_named_so)) return std::nullopt;
    guess = {0, true, is_skewed(column) && column.least > 0, "numbers"};
  } else if (is_named_so ? counts.size() < 2 * kMostClasses : has_repeats && counts.size() <= kMostClasses) {
    const double balance =
        1 - static_cast<double>(std::ranges::max(counts)) / static_cast<double>(survey.rows);
    guess.score = 1.5 + std::min(balance, 0.5) + (survey.words > 0 ? 0.2 : 0) -
                  (counts.size() > kMostNumberedClasses / 2 ? 1 : 0);
    guess.content = fmt::format("{} classes", counts.size());
  } else {
    return std::nullopt;
  }
  if (is_named_so) guess.score += words_of(column.name).size() == 1 ? 6 : 4;
  if (has_word(column.name, {"category", "type", "genre", "subject", "section", "topic", "community", "group",
                             "department", "kind", "segment", "outcome", "is", "fraud", "churn"})) {
    guess.score += 1;
  }
  if (has_word(column.name, {"labels", "classes"})) guess.score += 2;  // Neo4j calls a node's types so.
  if (table.config.format.allows_absent_columns && column.empty > 0)
    guess.score += 3;  // A file of unlabelled nodes.
  // The label is usually the last column, and a cell may be empty where it is to be predicted.
  guess.score += (index + 1 == table.columns.size() ? 0.8 : 0) + (column.empty > 0 ? 0.1 : 0);
  return guess;
}

bool is_split(const ColumnProfile& column) {
  bool has_train = false;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    const std::string side = fold_name(column.values[i]);
    if (side == "train" || side == "training") {
      has_train = true;
    } else if (side != "val" && side != "valid" && side != "validation" && side != "test" &&
               !means_missing(side)) {
      return false;
    }
  }
  return has_train;
}

FeatureGuess guess_feature(const TableProfile& table, std::size_t index) {
  const ColumnProfile& column = table.columns[index];
  const ColumnSurvey& survey = column.survey;
  if (column.kind == ColumnKind::unusable) return leave_out("records or nested lists", true);
  if (column.is_row_number) return leave_out("row numbers", true);
  if (filled(column) == 0) return leave_out("empty", true);
  if (column.values.size() == 1 && column.empty == 0) return leave_out("the same in every row", true);
  if (is_split(column) || has_word(column.name, {"mask", "split", "fold"}))
    return leave_out("seems to be a split; for that, write train, val or test in one column");
  const auto [type, doubt] = guess_type(survey);
  if (doubt == TypeGuess::Doubt::ragged) return {FeatureConfig{type}, "lists of unequal length"};
  if (type == FeatureType::set) return {FeatureConfig{type}, "", true};
  if (type == FeatureType::vector) return with_fill_rule(type, column);
  if (is_serial_number(column) || (is_named_as_id(column) && 2 * column.values.size() > filled(column)))
    return leave_out("looks like an id");
  if (type == FeatureType::number && !is_named_as_id(column)) return guess_number(column);
  return type == FeatureType::date ? with_fill_rule(type, column) : guess_words(column, doubt);
}

}  // namespace gnntrain
