// Tables that are made of others.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "table/formats/record_table.h"

namespace gnntrain {

using SharedTable = std::shared_ptr<const Table>;

// Shows all that another table says of itself. What is derived from it gives the rows.
class TableView : public Table {
 public:
  explicit TableView(SharedTable whole) : whole_(std::move(whole)) {}

  const std::string& file() const override { return whole_->file(); }
  const std::vector<std::string>& names() const override { return whole_->names(); }
  ColumnKind kind(std::size_t column) const override { return whole_->kind(column); }
  std::size_t stored_width() const override { return whole_->stored_width(); }
  double ticks_per_second(std::size_t column) const override { return whole_->ticks_per_second(column); }
  bool is_undirected() const override { return whole_->is_undirected(); }
  bool suggests_decimal_comma() const override { return whole_->suggests_decimal_comma(); }
  std::string describe(std::size_t column) const override { return whole_->describe(column); }
  Place place(std::size_t row) const override { return whole_->place(row); }
  void scan(FunctionRef<void(const RowBlock&)> visit) const final;
  void scan_waves(FunctionRef<void(Wave)> visit) const override = 0;

 protected:
  const Table& whole() const { return *whole_; }

  // Visits what `change` makes of each block of `table`, in order. It may give null for one without rows.
  static void scan_changed(const Table& table, FunctionRef<std::unique_ptr<RowBlock>(const RowBlock&)> change,
                           FunctionRef<void(Wave)> visit);

 private:
  SharedTable whole_;
};

// The first blocks of `table`, up to the one that completes `rows` rows.
std::unique_ptr<Table> head_of(SharedTable table, std::size_t rows);

// Which columns a stack of tables has. They are matched by name.
enum class StackedColumns {
  same,   // Those of the first table; another that differs is a DataError.
  first,  // Those of the first; further ones are left out with a warning.
  all     // Those of any table, with empty cells where one lacks them.
};

// The rows of `count` tables, at least one, in order. Each but the first is opened when it is needed.
std::unique_ptr<Table> stack_tables(std::size_t count, std::function<SharedTable(std::size_t)> open,
                                    StackedColumns columns);

// For each row of a block, the row of another table that goes with it, or RecordTable::kNoRow.
using RowMatcher = std::function<void(const RowBlock&, std::span<std::size_t>)>;

// `table` with the columns of `more` after its own. One whose name is taken gets `prefix` before it.
std::unique_ptr<Table> with_columns(SharedTable table, std::shared_ptr<const RecordTable> more,
                                    const std::string& prefix, RowMatcher match);

}  // namespace gnntrain
