#include "dataset/column_types.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "dataset/column_survey.h"

namespace gnntrain {
namespace {

using Survey = ColumnSurvey;
using Cell = ColumnSurvey::Cell;

// A column with more values than this, most of them in one row only, holds names or free text.
constexpr std::size_t kFewValues = 20;

// A bar that is rarer than this is part of the text, and separates nothing.
constexpr std::size_t kRowsPerBar = 20;

class ColumnTyper {
 public:
  ColumnTyper(const Table& table, const FeatureTableConfig& config, const std::string& section,
              Readings* readings)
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
      if (table_.kind(column.index) == ColumnKind::number_lists) {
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
      if (!is_open(columns[i]) || (type == FeatureType::number && surveys[i].mark)) return;
      std::size_t row = block.first_row();
      for (const std::string_view text : block.texts(columns[i].index)) {
        surveys[i].add(text, row++, type == FeatureType::number);
      }
    });
    return surveys;
  }

  // A column that is of no use stays `automatic`.
  void choose_type(FeatureColumn& column, const Survey& survey) {
    const auto choose = [&](FeatureType type, std::string_view outcome) {
      column.config.type = type;
      choices_[outcome].push_back(column.index);
    };
    const std::size_t distinct = survey.distinct_words.size();
    if (survey.numbers + survey.words == 0) return choose(FeatureType::automatic, "left out for being empty");
    if (survey.words == 0 && !survey.has_code) {
      column.is_flag = survey.flags == survey.rows;
      return choose(FeatureType::number, column.is_flag ? "read as 0/1 flags" : "read as number");
    }
    if (survey.dates > 0 && survey.dates == survey.words + survey.numbers)
      return choose(FeatureType::date, "read as date");
    if (2 * survey.dates > survey.words + survey.numbers) {
      refuse(column, *survey.first_undated, "no date, though most of its cells are", "correct the cell",
             "category");
    }
    const bool has_equal_lists = survey.words > 0 && survey.lists == survey.words && !survey.has_ragged_lists;
    if (has_equal_lists && survey.numbers == 0) return choose(FeatureType::vector, "read as vector");
    const bool has_members = survey.member_lists == survey.words && survey.lists < survey.words;
    if (has_members || survey.with_bar * kRowsPerBar > survey.words)
      return choose(FeatureType::set, "read as set");
    if (survey.lists == survey.words && survey.words > survey.numbers) {
      refuse(column, *survey.first_word, "a list of numbers, but not all its cells have that length",
             "give all lists one length", "set");
    }
    if (survey.numbers > survey.words && !survey.has_code) {
      refuse(column, *survey.first_word, "no number, though most of its cells are", "correct the cell",
             "category");
    }
    if (distinct > kFewValues && 2 * distinct > survey.words) {
      return choose(FeatureType::automatic, "left out as names or free text");
    }
    choose(FeatureType::category, "read as category");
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
      for (std::size_t i = 0; i < std::min(columns.size(), kMostListed); ++i) {
        list += (i > 0 ? ", " : "") + table_.describe(columns[i]);
      }
      if (columns.size() > kMostListed) list += fmt::format(" and {} more", columns.size() - kMostListed);
      spdlog::info("{}: {}: {}", table_.file(), outcome, list);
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
  std::map<std::string_view, std::vector<std::size_t>> choices_;
};

}  // namespace

std::vector<FeatureColumn> type_columns(const Table& table, std::vector<FeatureColumn> columns,
                                        const FeatureTableConfig& config, const std::string& section,
                                        Readings* readings) {
  return ColumnTyper(table, config, section, readings).run(std::move(columns));
}

}  // namespace gnntrain
