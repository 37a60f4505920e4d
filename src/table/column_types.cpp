#include "table/column_types.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "table/stored_text.h"

namespace gnntrain {
namespace {

// Trying a word as a date is slow, so that ends once other words lead by this many.
constexpr std::size_t kMostUndated = 20;

DecimalMark other_than(DecimalMark mark) {
  return mark == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;
}

// Such as the postal code 01234.
bool is_zero_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text.find_first_not_of("0123456789") == std::string_view::npos;
}

using Survey = ColumnSurvey;
using Cell = ColumnSurvey::Cell;

class ColumnTyper {
 public:
  ColumnTyper(const Table& table, const TableConfig& config, const std::string& section, Readings* readings)
      : table_(table),
        decimal_(config.decimal),
        date_order_(config.date_order),
        section_(section),
        readings_(readings) {}

  std::vector<FeatureColumn> run(std::vector<FeatureColumn> columns) {
    take_stored_types(columns);
    const std::vector<Survey> surveys = survey(columns);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].config.type == FeatureType::automatic) choose_type(columns[i], surveys[i]);
      if (const std::optional<Cell>& other = surveys[i].other_currency;
          other && columns[i].config.type == FeatureType::number)
        refuse(columns[i], *other, "not in " + surveys[i].currency + " as the amounts above are",
               "convert them to one currency", "category");
      if (columns[i].config.type == FeatureType::number && !table_mark_) table_mark_ = surveys[i].mark;
      if (columns[i].config.type == FeatureType::date && !table_order_) table_order_ = surveys[i].date_order;
      const Readings::Column saved = reading_of(columns[i]);
      is_written_anew_ |= (surveys[i].mark && saved.mark() && surveys[i].mark != saved.mark()) ||
                          (surveys[i].date_order && saved.order() && surveys[i].date_order != saved.order());
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].config.type == FeatureType::number)
        columns[i].mark = choose_mark(columns[i], surveys[i]);
      if (columns[i].config.type == FeatureType::date)
        columns[i].date_order = choose_order(columns[i], surveys[i]);
    }
    log_choices();
    std::erase_if(columns,
                  [](const FeatureColumn& column) { return column.config.type == FeatureType::automatic; });
    return columns;
  }

 private:
  void take_stored_types(std::vector<FeatureColumn>& columns) {
    for (FeatureColumn& column : columns) {
      if (column.config.type != FeatureType::automatic) continue;
      if (const std::optional<FeatureConfig> declared = declared_type(table_.names()[column.index])) {
        column.config = *declared;
        choices_[fmt::format("read as {}", name_of(declared->type))].push_back(column.index);
      } else if (table_.kind(column.index) == ColumnKind::number_lists) {
        column.config.type = FeatureType::vector;
        choices_["read as vector"].push_back(column.index);
      } else if (table_.kind(column.index) == ColumnKind::unusable) {
        spdlog::warn("{}: left out {}, as it holds records or nested lists", table_.file(),
                     table_.describe(column.index));
      }
    }
    std::erase_if(columns, [&](const FeatureColumn& column) {
      return column.config.type == FeatureType::automatic &&
             table_.kind(column.index) == ColumnKind::unusable;
    });
  }

  std::vector<Survey> survey(const std::vector<FeatureColumn>& columns) const {
    const auto is_open = [&](const FeatureColumn& column) {
      return column.config.type == FeatureType::automatic ||
             (column.config.type == FeatureType::number && !decimal_) ||
             (column.config.type == FeatureType::date && !date_order_);
    };
    std::vector<Survey> surveys(columns.size());
    if (std::ranges::none_of(columns, is_open)) return surveys;
    table_.scan_with(columns.size(), [&](std::size_t i, const RowBlock& block) {
      const FeatureType type = columns[i].config.type;
      if (!is_open(columns[i]) ||
          (type == FeatureType::number && surveys[i].mark && surveys[i].currency.empty()))
        return;
      std::size_t row = block.first_row();
      if (type != FeatureType::date && block.stores_numbers(columns[i].index)) {
        std::vector<double> values(block.size());
        block.numbers(columns[i].index, DecimalMark::point, values);
        for (const double value : values) surveys[i].add(value, row++);
        return;
      }
      for (const std::string_view text : block.texts(columns[i].index)) {
        surveys[i].add(text, row++, type == FeatureType::number);
      }
    });
    return surveys;
  }

  // A column that is of no use stays `automatic`.
  void choose_type(FeatureColumn& column, const Survey& survey) {
    using Doubt = TypeGuess::Doubt;
    const auto [type, doubt] = guess_type(survey);
    if (doubt == Doubt::stray_among_dates)
      refuse(column, survey.first_undated.value(), "no date, though most of its cells are",
             "correct the cell", "category");
    if (doubt == Doubt::stray_among_numbers)
      refuse(column, survey.first_word.value(), "no number, though most of its cells are", "correct the cell",
             "category");
    if (doubt == Doubt::ragged)
      refuse(column, survey.first_word.value(), "a list of numbers, but not all its cells have that length",
             "give all lists one length", "set");
    column.config.type = type;
    column.is_flag = type == FeatureType::number && survey.flags == survey.rows;
    const std::string outcome = doubt == Doubt::empty       ? "left out for being empty"
                                : doubt == Doubt::free_text ? "left out as names or free text"
                                : column.is_flag            ? "read as 0/1 flags"
                                                            : fmt::format("read as {}", name_of(type));
    choices_[outcome].push_back(column.index);
  }

  [[noreturn]] void refuse(const FeatureColumn& column, const Cell& cell, std::string_view what,
                           std::string_view fix, std::string_view type) const {
    throw DataError(
        table_.place(cell.row),
        fmt::format("{} has {}, which is {}", table_.describe(column.index), quote(cell.text), what),
        fmt::format("{}, or give the column a type, such as {}, in {}.features", fix, type, section_));
  }

  Readings::Column reading_of(const FeatureColumn& column) const {
    return {readings_, section_, table_, column.index};
  }

  DecimalMark choose_mark(const FeatureColumn& column, const Survey& survey) const {
    const Readings::Column reading = reading_of(column);
    for (const auto& mark :
         {decimal_, survey.mark, is_written_anew_ ? std::nullopt : reading.mark(), table_mark_}) {
      if (mark) return reading.keep(*mark);
    }
    const std::optional<Cell>& doubt = survey.first_doubt;
    if (doubt && (table_.suggests_decimal_comma() || doubt->text.find(',') != std::string::npos)) {
      throw DataError(table_.place(doubt->row),
                      fmt::format("{} has {}, whose mark could start decimals or group thousands",
                                  table_.describe(column.index), quote(doubt->text)),
                      fmt::format(R"(set {}.decimal to "." or ",")", section_));
    }
    return doubt ? reading.keep(DecimalMark::point) : DecimalMark::point;
  }

  DateOrder choose_order(const FeatureColumn& column, const Survey& survey) const {
    const Readings::Column reading = reading_of(column);
    for (const auto& order :
         {date_order_, survey.date_order, is_written_anew_ ? std::nullopt : reading.order(), table_order_}) {
      if (order) return reading.keep(*order);
    }
    const std::optional<Cell>& doubt = survey.first_doubtful_date;
    if (!doubt) return DateOrder::day_first;
    throw DataError(table_.place(doubt->row),
                    fmt::format("{} has {}, in which the day or the month could come first",
                                table_.describe(column.index), quote(doubt->text)),
                    fmt::format("set {}.date_order to dmy or mdy", section_));
  }

  void log_choices() const {
    constexpr std::size_t kMostListed = 8;
    for (const auto& [outcome, columns] : choices_) {
      std::string list;
      const std::size_t listed =
          outcome.starts_with("left out") ? columns.size() : std::min(columns.size(), kMostListed);
      for (std::size_t i = 0; i < listed; ++i) {
        list += (i > 0 ? ", " : "") + table_.describe(columns[i]);
      }
      if (columns.size() > listed) list += fmt::format(" and {} more", columns.size() - listed);
      if (!outcome.starts_with("left out")) {
        spdlog::info("{}: {}: {}", table_.file(), outcome, list);
        continue;
      }
      spdlog::warn("{}: {}: {}; list the columns to use in {}.features{}", table_.file(), outcome, list,
                   section_, outcome.ends_with("text") ? ", where free text has the type text" : "");
    }
  }

  const Table& table_;
  std::optional<DecimalMark> decimal_;
  std::optional<DateOrder> date_order_;
  const std::string& section_;
  Readings* readings_;
  bool is_written_anew_ = false;  // Some cell can only be read otherwise than in training.
  std::optional<DecimalMark> table_mark_;
  std::optional<DateOrder> table_order_;
  std::map<std::string, std::vector<std::size_t>> choices_;
};

}  // namespace

void DistinctCount::add(std::string_view text) {
  constexpr std::size_t kMostKept = std::size_t{1} << 18;
  const auto counts = [&](std::string_view each) {
    return zeros_ == 0 ||
           std::cmp_greater_equal(std::countr_zero(XXH3_64bits(each.data(), each.size())), zeros_);
  };
  if (!counts(text) || kept_.add(text) < kMostKept) return;
  ++zeros_;
  const StringIndex all = std::exchange(kept_, {});
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (counts(all[at])) kept_.add(all[at]);
  }
}

void ColumnSurvey::add(std::string_view text, std::size_t row, bool ignore_words) {
  ++rows;
  if (const auto value = read_number(text, row)) {
    if (std::isnan(*value)) return;
    ++numbers;
    flags += *value == 0 || *value == 1 ? 1 : 0;
    has_code |= is_zero_padded(text);
    const auto is_numeral = [](char c) { return c >= '0' && c <= '9'; };
    if (!is_numeral(text.front()) || !is_numeral(text.back())) add_currency(text, row);
  } else if (!ignore_words) {
    add_word(text, row);
    if (words <= 2 * dates + kMostUndated && read_date(text, row)) return;
  }
  if (!first_undated) first_undated = {row, std::string(text)};
}

void ColumnSurvey::add(double value, std::size_t row) {
  ++rows;
  if (std::isnan(value)) return;
  ++numbers;
  flags += value == 0 || value == 1 ? 1 : 0;
  if (!mark && value != std::trunc(value)) mark = DecimalMark::point;
  if (!first_undated) first_undated = {row, fmt::format("{}", value)};
}

std::optional<double> ColumnSurvey::read_number(std::string_view text, std::size_t row) {
  const DecimalMark likely = mark.value_or(DecimalMark::point);
  const auto value = parse_number(text, likely);
  if ((value && mark) || text.find_first_of(".,") == std::string_view::npos) return value;
  const auto other = parse_number(text, other_than(likely));
  if (value && other) {
    if (!first_doubt && *value != *other) first_doubt = {row, std::string(text)};
  } else if ((value || other) && !mark) {
    mark = value ? likely : other_than(likely);
  }
  return value ? value : other;
}

bool ColumnSurvey::read_date(std::string_view text, std::size_t row) {
  const auto day_first = parse_date(text, DateOrder::day_first);
  const auto month_first =
      text.find_first_not_of("0123456789") == 4 ? day_first : parse_date(text, DateOrder::month_first);
  if (!day_first && !month_first) return false;
  if (day_first && month_first) {
    if (day_first != month_first && !first_doubtful_date) first_doubtful_date = {row, std::string(text)};
  } else if (!date_order) {
    date_order = day_first ? DateOrder::day_first : DateOrder::month_first;
  }
  ++dates;
  return true;
}

void ColumnSurvey::add_currency(std::string_view text, std::size_t row) {
  const std::string_view own = currency_of(text);
  if (currency.empty()) currency = own;
  if (!own.empty() && own != currency && !other_currency) other_currency = {row, std::string(text)};
}

void ColumnSurvey::add_word(std::string_view text, std::size_t row) {
  if (!first_word) first_word = {row, std::string(text)};
  with_bar += text.find('|') != std::string_view::npos ? 1 : 0;
  if (member_lists == words && parse_member_list(text, members_)) ++member_lists;
  const bool may_be_list = lists == words++;
  if (may_be_list && parse_number_list(text, list_) && (list_.size() > 1 || text.starts_with('['))) {
    has_ragged_lists |= lists++ > 0 && list_.size() != list_length;
    list_length = list_.size();
  } else {
    distinct_words.add(text);
  }
}

TypeGuess guess_type(const ColumnSurvey& survey) {
  // A bar that is rarer than this is part of the text, and separates nothing.
  constexpr std::size_t kRowsPerBar = 20;
  using Doubt = TypeGuess::Doubt;
  const std::size_t filled = survey.numbers + survey.words;
  if (filled == 0) return {.doubt = Doubt::empty};
  if (survey.words == 0 && !survey.has_code) return {FeatureType::number};
  if (survey.dates == filled) return {FeatureType::date};
  if (2 * survey.dates > filled) return {FeatureType::category, Doubt::stray_among_dates};
  const bool has_lists = survey.words > 0 && survey.lists == survey.words;
  if (has_lists && !survey.has_ragged_lists && survey.numbers == 0) return {FeatureType::vector};
  const bool has_members = survey.member_lists == survey.words && survey.lists < survey.words;
  if (has_members || survey.with_bar * kRowsPerBar > survey.words) return {FeatureType::set};
  if (has_lists && survey.words > survey.numbers) return {FeatureType::set, Doubt::ragged};
  if (survey.numbers > survey.words && !survey.has_code)
    return {FeatureType::category, Doubt::stray_among_numbers};
  const std::size_t distinct = survey.distinct_words.size();
  if (distinct > kFewValues && 2 * distinct > survey.words) return {.doubt = Doubt::free_text};
  return {FeatureType::category};
}

std::optional<FeatureConfig> declared_type(std::string_view heading) {
  if (heading.ends_with(":token")) return FeatureConfig{FeatureType::category};
  if (heading.ends_with(":token_seq")) return FeatureConfig{.type = FeatureType::set, .separator = " "};
  return std::nullopt;
}

std::vector<FeatureColumn> type_columns(const Table& table, std::vector<FeatureColumn> columns,
                                        const TableConfig& config, const std::string& section,
                                        Readings* readings) {
  return ColumnTyper(table, config, section, readings).run(std::move(columns));
}

}  // namespace gnntrain
