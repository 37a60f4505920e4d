// The one place that guesses what a column holds.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/cell_text.h"
#include "table/date_text.h"
#include "table/readings.h"
#include "table/string_index.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

// Counts distinct texts in bounded memory: exactly up to a quarter of a million, and beyond that from those
// whose hashes end in zeros. The count does not depend on their order.
class DistinctCount {
 public:
  void add(std::string_view text);
  std::size_t size() const { return kept_.size() << zeros_; }

 private:
  StringIndex kept_;
  unsigned zeros_ = 0;
};

// What one column's cells are like. Missing values are counted only in `rows`.
struct ColumnSurvey {
  struct Cell {
    std::size_t row = 0;
    std::string text;
  };

  std::size_t rows = 0;
  std::size_t numbers = 0;
  std::size_t flags = 0;
  std::size_t words = 0;         // Cells that are no number.
  std::size_t lists = 0;         // Words that are lists of several numbers.
  std::size_t member_lists = 0;  // Words such as ["a", "b"].
  std::size_t dates = 0;         // Words that are dates, as long as they may be most of them.
  std::size_t with_bar = 0;
  std::size_t list_length = 0;
  bool has_ragged_lists = false;
  bool has_code = false;
  DistinctCount distinct_words;
  std::string currency;  // Of the first amount.
  std::optional<Cell> other_currency;
  std::optional<Cell> first_word;
  std::optional<Cell> first_undated;
  std::optional<DecimalMark> mark;          // That of the first number which has one reading only.
  std::optional<Cell> first_doubt;          // A number with two, such as 1,234.
  std::optional<DateOrder> date_order;      // That of the first date which has one reading only.
  std::optional<Cell> first_doubtful_date;  // A date with two, such as 01/02/2024.

  void add(std::string_view text, std::size_t row, bool ignore_words);
  void add(double value, std::size_t row);  // A number that its file stores as one.

 private:
  std::optional<double> read_number(std::string_view text, std::size_t row);
  bool read_date(std::string_view text, std::size_t row);
  void add_currency(std::string_view text, std::size_t row);
  void add_word(std::string_view text, std::size_t row);

  std::vector<double> list_;
  std::vector<std::string> members_;
};

// What a column holds, going by its cells alone. Where there is a doubt, the type is the one to give it
// anyway, or `automatic` if it is of no use.
struct TypeGuess {
  enum class Doubt { none, empty, free_text, stray_among_dates, stray_among_numbers, ragged };

  FeatureType type = FeatureType::automatic;
  Doubt doubt = Doubt::none;
};

TypeGuess guess_type(const ColumnSurvey& survey);

// RecBole's headings end in their type, as genres:token_seq does.
std::optional<FeatureConfig> declared_type(std::string_view heading);

// A column with more values than this, most of them in one row only, holds names or free text.
inline constexpr std::size_t kFewValues = 20;

struct FeatureColumn {
  std::size_t index = 0;
  FeatureConfig config;
  DecimalMark mark = DecimalMark::point;
  DateOrder date_order = DateOrder::day_first;
  bool is_flag = false;  // It was left to be typed, and holds only 0 and 1.
  double factor = 1;     // From what is read to the unit of a saved model.
};

// Returns the columns with a definite type, decimal mark and date order, and logs the types that it chose.
// Of those left to be typed, it warns of the empty and unusable ones and those of names or free text, and
// leaves them out. Throws DataError where the cells can be read in two ways. `section` is the table's dotted
// key.
std::vector<FeatureColumn> type_columns(const Table& table, std::vector<FeatureColumn> columns,
                                        const TableConfig& config, const std::string& section,
                                        Readings* readings = nullptr);

}  // namespace gnntrain
