// Opens a table in each format that it may have.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/formats/record_scanner.h"
#include "table/formats/text_layout.h"
#include "table/table.h"

namespace gnntrain {

// Opens delimited text files as one table. Empty files are passed over. If the first file has a header,
// each must have one with the same names, in any order. Besides the first file's text, a scan holds
// that of a few files at a time, which are expanded side by side.
std::unique_ptr<Table> open_text_table(std::vector<std::filesystem::path> files, const TextFormat& format,
                                       const TableHints& hints);

// Reads files of JSON Lines, or of one array of objects, into memory as one table. Its columns are the keys
// in the order in which they first appear; a key that a row lacks is null there. `section` is the config
// section of `format`, for messages.
std::unique_ptr<Table> open_json_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section);

// Opens Parquet or Feather files, which have the same columns in any order, as one table. A column is
// decoded only if its cells are asked for. The line of a `place` is the row in its file, counted from 1.
std::unique_ptr<Table> open_columnar_table(std::vector<std::filesystem::path> files);

// Lines that each hold a source and all of its targets, as a table of pairs without a header.
std::unique_ptr<Table> open_list_table(std::span<const std::filesystem::path> files, const TextFormat& format,
                                       const std::string& section);

// A table of a file that holds several, with the keys that the file declares.
struct StoredTable {
  struct Reference {
    std::string column;
    std::string table;
    std::string key;  // Empty for that table's own.
  };
  std::string name;
  std::optional<std::string> key;
  std::vector<Reference> references;
  std::string unused_because;  // Set for one that holds no data of its own.
};

// Reads the table or view `name`, which may be left out if there is only one table. The line of a `place` is
// the row, counted from 1.
std::unique_ptr<Table> open_sqlite_table(const std::filesystem::path& file,
                                         const std::optional<std::string>& name, const std::string& section);
std::vector<StoredTable> list_sqlite_tables(const std::filesystem::path& file);

// A GraphML file has the tables "nodes", with the column id, and "edges", with source and target. Each of its
// attributes is a further column.
std::unique_ptr<Table> open_graphml_table(const std::filesystem::path& file, const std::string& name,
                                          const std::string& section);
std::vector<StoredTable> list_graphml_tables();

enum class TableFormat { text, json, columnar, sqlite, graphml, empty };

// By its first bytes. A `format` that names a separator rules out the other kinds of text. Throws a DataError
// that names a format which gnntrain knows but does not read.
TableFormat format_of(const std::filesystem::path& file, const TextFormat& format);

}  // namespace gnntrain
