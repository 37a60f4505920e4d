// What a table's columns are like, found without a config.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "table/column_types.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

struct ColumnProfile {
  std::string name;
  ColumnKind kind = ColumnKind::cells;
  bool is_row_number = false;

  ColumnSurvey survey;    // Of stored lists, only `rows`, `words` and what concerns lists.
  std::size_t empty = 0;  // Cells without any text.
  bool has_gaps = false;  // A missing or infinite value, in a cell or in a list.

  // The distinct texts, and how often each occurs. Those of a column that cannot hold ids are cut short.
  StringIndex values;
  std::vector<std::size_t> counts;
  bool may_hold_ids = true;

  // Of its finite numbers.
  bool has_fractions = false;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  double sum = 0;

  bool is_numeric() const { return survey.words == 0 && survey.numbers > 0; }
};

struct TableProfile {
  TableConfig config;  // Its `header` is set if the table has none, or if that was unclear.
  std::string name;    // A word for it, from the names of its files.
  std::string file;
  bool suggests_decimal_comma = false;
  std::size_t rows = 0;
  std::vector<ColumnProfile> columns;

  // Whether the column has a value for every row, and hardly any twice.
  bool is_key(std::size_t index) const;
};

// Reads all cells, or those of about the first `most_rows` rows. Where the first row could be a header or
// data, and the config does not say, it is a header. Throws DataError.
TableProfile profile_table(TableConfig config, std::optional<std::size_t> most_rows = {});

// The words of a name in lower case: "sourceNodeId" and "Source node_id2" give source, node and id.
std::vector<std::string> words_of(std::string_view name);
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

}  // namespace gnntrain
