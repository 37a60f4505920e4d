// A table of any file format, read as blocks of rows and within a block column by column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "io/cell_text.h"

namespace gnntrain {

// What a file says of a column, as far as its cells' text does not show it.
enum class ColumnKind {
  cells,
  number_lists,
  unusable,  // Records, maps or lists of lists. Reading its cells throws DataError.
};

// Some consecutive rows. What it hands out lasts until the visit that it was given to returns.
class RowBlock {
 public:
  virtual ~RowBlock() = default;

  // Rows are counted from 0 over all of a table's files.
  virtual std::size_t first_row() const = 0;
  virtual std::size_t size() const = 0;

  // Which row of the files row `i` of the block is, counting those that `where` leaves out.
  virtual std::size_t source_row(std::size_t i) const { return first_row() + i; }

  // A null is empty. Stored numbers, dates and lists are spelled as a CSV file would have them.
  virtual std::span<const std::string_view> texts(std::size_t column) const = 0;

  // Writes a number for each row to `values`, NaN where one is missing. Stops at a cell that is
  // no number, and returns how many came before it.
  virtual std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const = 0;

  // Whether the file has them as numbers, so that no text need be made or read.
  virtual bool stores_numbers(std::size_t /*column*/) const { return false; }

  // Writes the values and returns true only if the file has them as integers, and none is missing.
  virtual bool integers(std::size_t /*column*/, std::span<std::int64_t> /*values*/) const { return false; }

  // As `parse_number_list`, for row `i` of the block. A missing list is empty.
  virtual bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const;

 protected:
  std::size_t parse_numbers(std::size_t column, DecimalMark mark, std::span<double> values) const;
};

// Consecutive blocks, at least one. Where there are several, any number of threads may read them at once.
using Wave = std::span<const RowBlock* const>;

// The row after the wave's last.
inline std::size_t end_row(Wave wave) { return wave.back()->first_row() + wave.back()->size(); }

// Rows of a file that can be read without those before them: a Parquet row group, or some megabytes of text.
struct TablePart {
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::size_t begin = 0;  // Where the format finds it.
  std::size_t end = 0;
};

// The thread budget changes the length of waves, but neither the blocks nor which fault is met first.
class Table {
 public:
  virtual ~Table() = default;

  // The first file that has any content.
  virtual const std::string& file() const = 0;

  // One for each column; empty where there is no name. A table without any content has no columns.
  virtual const std::vector<std::string>& names() const = 0;

  virtual ColumnKind kind(std::size_t /*column*/) const { return ColumnKind::cells; }

  // How many of the first columns lie in the files. Those after them come from the names of folders, from
  // metadata or from joined tables.
  virtual std::size_t stored_width() const { return names().size(); }

  // For durations, which are read as seconds, how many of the file's own units make one. Otherwise 1.
  virtual double ticks_per_second(std::size_t /*column*/) const { return 1; }

  // Whether the file says that its rows are edges without a direction.
  virtual bool is_undirected() const { return false; }

  // Whether the way it is saved is usual where decimals are written with a comma.
  virtual bool suggests_decimal_comma() const = 0;

  // Visits all rows in order. May be called again, also from within a visit.
  virtual void scan(FunctionRef<void(const RowBlock&)> visit) const = 0;

  // The same, with as many blocks at a time as keep the threads busy.
  virtual void scan_waves(FunctionRef<void(Wave)> visit) const;

  // Shows all blocks in order to each of `readers`, which work side by side. Of their errors, that of the
  // first block is thrown, and there that of the first reader.
  void scan_with(std::size_t readers, FunctionRef<void(std::size_t reader, const RowBlock&)> visit) const;

  // These four are for a table of one file. Its parts hold each row once, in order.
  virtual std::vector<TablePart> parts() const;
  // Visits the part's blocks in order, at least those with the rows from `first` to before `stop`.
  virtual void scan_part(const TablePart& /*part*/, std::size_t /*first*/, std::size_t /*stop*/,
                         FunctionRef<void(const RowBlock&)> visit) const {
    scan(visit);
  }
  // Whether it holds no memory while it is open, and any number of threads may scan its parts at once.
  virtual bool may_stay_open() const { return false; }

  // Prepares for scans of many short stretches, if that saves reading from the start each time. Returns
  // whether it should then stay open, and any number of threads may scan it. Call it before sharing the
  // table.
  virtual bool keep_open() const { return false; }

  // A guess on the high side, for reserving room; 0 if there is none.
  virtual std::size_t expected_rows() const { return 0; }

  // May read the table up to that row, so it is for messages only.
  virtual Place place(std::size_t row) const = 0;

  // The column with this name, or failing that with the same `fold_name`. Throws DataError if
  // there are several.
  std::optional<std::size_t> find(std::string_view name) const;

  // These throw a DataError that blames the config key `key` if there is no such column. Negative
  // positions count from the last stored column.
  std::size_t column(const std::string& name, std::string_view key) const;
  std::size_t column(std::int64_t position, std::string_view key) const;

  // "column 'size'", or "column 3" if it has no name.
  virtual std::string describe(std::size_t column) const;

 protected:
  // For each of the columns of another of the table's files, which of the table's it is. Throws DataError
  // unless they are the same, in any order.
  std::vector<std::size_t> match_columns(const std::vector<std::string>& own,
                                         const std::string& own_file) const;

 private:
  // Made at the first search, when the names are final.
  mutable std::once_flag is_indexed_;
  mutable std::multimap<std::string, std::size_t> by_folded_name_;
};

}  // namespace gnntrain
