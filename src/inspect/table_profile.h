// What a table's columns are like, found in one pass and without a config.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/names.h"
#include "table/column_types.h"
#include "table/formats/formats.h"

namespace gnntrain {

struct ColumnProfile {
  std::string name;
  ColumnName naming;
  bool has_own_name = false;  // It has one, which no other column of the table has.
  ColumnKind kind = ColumnKind::cells;
  bool is_row_number = false;
  ColumnSurvey survey;    // Of stored lists, only `rows`, `words` and what concerns lists.
  std::size_t empty = 0;  // Cells without any text.
  bool has_gaps = false;  // A missing or infinite value, in a cell or in a list.

  // The distinct texts, with 7.0 as 7, and how often each occurs among the first `counted` cells that have
  // text.
  StringIndex values;
  std::vector<std::size_t> counts;
  std::size_t counted = 0;
  bool may_hold_ids = true;  // If not, `values` is cut short.
  bool has_floats = false;   // Some whole number is written as 7.0 is.

  // Hashes of all its cells in order, and of each of the first few; 0 for an empty one.
  std::uint64_t digest = 0;
  std::vector<std::uint32_t> first_cells;

  // Of its finite numbers.
  bool has_fractions = false;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double sum = 0;  // Without their signs.

  std::size_t filled() const { return survey.numbers + survey.words; }
  // A position will not do for a name.
  bool is_unnamed() const { return name.find_first_not_of("0123456789") == std::string::npos; }
  // Whether nearly all of its first cells are what the other column has in those rows.
  bool mostly_repeats(const ColumnProfile& other) const;
  bool is_numeric() const { return survey.words == 0 && survey.numbers > 0; }
  bool is_whole() const { return is_numeric() && !has_fractions; }
  bool is_binary() const { return is_numeric() && survey.flags == survey.numbers && least < most; }
  // Whether every row has a value of its own.
  bool is_unique() const { return may_hold_ids && empty == 0 && counted > 0 && values.size() == counted; }
  // The same, but for a few faults.
  bool is_key() const {
    return may_hold_ids && counted > 0 && values.size() >= (counted + empty) - (counted + empty) / 50;
  }
  // Dates, or numbers that their name or their size shows to be times.
  bool holds_times() const;
};

// Whether the two columns of a list of edges number one set of nodes, as far as the file says.
enum class Sides { unknown, one, two };

// How to read a table, and what its files say of it.
struct TableSource {
  NodeTableConfig config;  // Its `header` is set if the table has none, or if that was unclear.
  std::string name;
  std::vector<std::string> other_names;  // Of the tables that were stacked or joined to make it.
  StoredTable declared;
  Sides sides = Sides::unknown;
};

struct TableProfile : TableSource {
  std::string file;
  bool suggests_decimal_comma = false;
  std::size_t rows = 0;
  std::vector<ColumnProfile> columns;

  // "orders.quantity", or "orders.2" for a column without a name of its own.
  std::string describe(std::size_t column) const;
  // For each column of a joined table, the first that has the very same cells. That is mostly itself.
  std::vector<std::size_t> originals() const;
  // How a config refers to the column.
  config::NameOrIndex key_of(std::size_t column) const;
  // By its name, as a Table finds it, or else by its position.
  std::optional<std::size_t> find(std::string_view column) const;
};

struct ProfileLimits {
  std::size_t rows = SIZE_MAX;    // Reading may stop after this many.
  std::size_t values = SIZE_MAX;  // Counting a column's values stops at this many.
};

// Where the first row could be a header or data, and the config does not say, it is a header. Throws
// DataError.
TableProfile profile_table(TableSource source, ProfileLimits limits = {});

}  // namespace gnntrain
