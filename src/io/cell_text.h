// The text of a table's cells: tidying it, and reading numbers as people and spreadsheets spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnntrain {

enum class DecimalMark { point, comma };

// Without the spaces and tabs at its ends.
constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

// The form in which names are compared: "# Node ID " and "node_id" have the same.
std::string fold_name(std::string_view name);

// In quotes, shortened and with control characters spelled out, for a message.
std::string quote(std::string_view text);

// Whether this is empty or a usual word for a missing value, such as NA, null or #N/A.
bool means_missing(std::string_view text);

// Reads a number, which may have its thousands grouped and a currency sign; a percentage, as a fraction; a
// duration, in seconds; or true or false. A missing value gives NaN, and other text gives nothing.
std::optional<double> parse_number(std::string_view text, DecimalMark mark);

// The currency of an amount, such as "$" or "R$"; empty if the text has none.
std::string_view currency_of(std::string_view text);

// Reads a list such as "[1, 2.5]", "1 2.5" or "1;2,5" into `values`, missing elements as NaN.
// Returns whether it is one.
bool parse_number_list(std::string_view text, std::vector<double>& values);

}  // namespace gnntrain
