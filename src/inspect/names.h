// What the names of tables and columns say.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gnntrain {

using Words = std::vector<std::string>;

// In lower case: "sourceNodeId" and "Source node_id2" give source, node and id, and `with_numbers` also 2.
Words words_of(std::string_view name, bool with_numbers = false);
bool is_among(std::string_view word, std::initializer_list<std::string_view> words);
bool has_word(std::string_view name, std::initializer_list<std::string_view> words);

// What a table is about, in the singular: customer for dim_customers.
Words table_stem(std::string_view name);

enum class IdWord {
  none,
  weak,   // As in order_number, which may as well count something.
  strong  // As in order_id or custkey.
};

enum class EndWord { none, source, target };

struct ColumnName {
  Words stem;  // In the singular, and without the word for an id.
  Words
      core;  // Also without what tells two columns of a kind apart: team for team_1, home_team and from_team.
  IdWord id = IdWord::none;
  EndWord end = EndWord::none;
  bool is_plural = false;
  bool is_measure = false;  // Such as a quantity or an age.
  bool is_time = false;
  bool is_of_own_kind = false;  // Such as a manager, who is an employee too.
};

// Those of one table's columns. A short prefix that all share, as in o_custkey, does not count, and a column
// names an end of an edge only if another names the other end.
std::vector<ColumnName> read_column_names(std::span<const std::string> names);

}  // namespace gnntrain
