#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "table/output_column.h"

namespace gnntrain {

// Writes a table that appears whole or not at all, as an AtomicFile does.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // Every call has the same columns. There must be at least one.
  virtual void add(std::span<const OutputColumn> rows) = 0;
  virtual void commit() = 0;
};

// Which text gets an apostrophe in front, lest a spreadsheet run it.
enum class Formulas {
  kept,
  defused,     // That which could call or compute something, with a warning.
  all_defused  // Also a word after a sign, such as @ann, which a spreadsheet shows as an error.
};

// Quotes as RFC 4180 does.
void add_cell(std::string_view text, Formulas formulas, std::string& out);

// A vector becomes the columns NAME_0, NAME_1 and so on.
std::unique_ptr<TableWriter> write_delimited(const std::filesystem::path& path, char separator,
                                             Formulas formulas);

// Throws ResourceError in a build without Apache Arrow.
std::unique_ptr<TableWriter> write_parquet(const std::filesystem::path& path);

}  // namespace gnntrain
