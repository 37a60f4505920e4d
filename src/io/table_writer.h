#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "io/output_column.h"

namespace gnntrain {

// Writes a table that appears whole or not at all, as an AtomicFile does.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  // Every call has the same columns. There must be at least one.
  virtual void add(std::span<const OutputColumn> rows) = 0;
  virtual void commit() = 0;
};

// Quotes as RFC 4180 does. A vector becomes the columns NAME_0, NAME_1 and so on. With `defuse`, text that a
// spreadsheet would run as a formula gets an apostrophe in front; without, it gets a warning.
std::unique_ptr<TableWriter> write_delimited(const std::filesystem::path& path, char separator, bool defuse);

// Throws ResourceError in a build without Apache Arrow.
std::unique_ptr<TableWriter> write_parquet(const std::filesystem::path& path);

}  // namespace gnntrain
