// Finds the table in a delimited text file: its separator, its header, and where its rows start.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_file.h"
#include "table/formats/record_scanner.h"

namespace gnntrain {

inline constexpr char kDetectSeparator = '\0';

// What the user says about a table's files.
struct TextFormat {
  std::optional<bool> header;  // Empty: detect.
  char separator = kDetectSeparator;
  std::string encoding{kDetectEncoding};
  std::size_t skip_rows = 0;
  bool allows_absent_columns = false;  // A file may lack columns that others have.
  bool allows_short_rows = false;      // A row may lack its last cells.
  bool has_row_names = false;          // The header lacks a cell for the first column, as R writes it.
  bool has_lists = false;              // Each line is a source and all of its targets.
  std::optional<std::string> table;    // In a file that holds several.
};

using TextRow = std::vector<std::string>;

enum class FirstRow { header, data, unclear };

// What the caller knows about a table.
struct TableHints {
  std::string section;  // For messages: the config section that holds its TextFormat, or its option.
  // Columns that it will ask for by name. If there are any, the header is the row that has them.
  std::vector<std::string> names;
  // Otherwise this is shown the first rows, at least one and all of one width.
  std::function<FirstRow(std::span<const TextRow>)> judge;
  bool holds_edges = false;
};

// A table that an option names, as `--ids` does, has no keys, so no advice about it may name one.
inline bool has_config_keys(std::string_view section) { return !section.starts_with("--"); }

// As `read_text` takes it.
inline std::string encoding_key(const std::string& section) {
  return has_config_keys(section) ? section + ".encoding" : "";
}

struct TextLayout {
  char separator = ',';
  bool has_header = false;
  std::vector<std::string> names;  // As Table::names.
  std::size_t data_offset = 0;
  bool allows_short_rows = false;
  bool last_takes_rest = false;  // The last column is the rest of the line, separators and all.
};

// MovieLens puts "::" between cells, and quotes nothing. Such text comes back with tabs, and other as it is.
SharedArray<char> without_double_colons(const SharedArray<char>& text, const TextFormat& format);

// Passes over `skip_rows` lines, comments and, above a header, titles. Throws DataError, naming the
// key that settles it, where the text can be read in more than one way.
TextLayout find_layout(NamedText source, const TextFormat& format, const TableHints& hints);

}  // namespace gnntrain
