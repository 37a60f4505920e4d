#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/array.h"
#include "table/table.h"

namespace gnntrain {

// What a file says of one cell. A nested one is an object, or a list of lists.
enum class CellKind { text, number, number_list, nested };

// A table that is held in memory. It is filled a row at a time, and a cell that a row lacks is empty.
class RecordTable final : public Table {
 public:
  static constexpr std::size_t kNoRow = SIZE_MAX;

  explicit RecordTable(const std::string& file) { start_file(file); }

  void start_file(const std::string& name) { files_[rows_.size()] = name; }
  void start_row(std::size_t line) { rows_.push_back({fields_.size(), line}); }
  std::size_t add_column(std::string_view name);
  // Adds it if there is none of that name yet.
  std::size_t column_named(std::string_view name);
  bool has_cell(std::size_t column) const { return columns_[column].rows == rows_.size(); }
  // Throws DataError if the row has that cell already.
  void add_cell(std::size_t column, std::string_view text, CellKind kind = CellKind::text);
  void set_undirected(bool is_undirected) { is_undirected_ = is_undirected; }

  std::size_t row_count() const { return rows_.size(); }
  // These rows as a block that says it starts at `first_row`. kNoRow gives empty cells.
  std::unique_ptr<RowBlock> pick(std::span<const std::size_t> rows, std::size_t first_row) const;

  const std::string& file() const override { return files_.begin()->second; }
  const std::vector<std::string>& names() const override { return names_; }
  ColumnKind kind(std::size_t column) const override;
  bool is_undirected() const override { return is_undirected_; }
  bool suggests_decimal_comma() const override { return false; }
  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    scan_part({}, 0, rows_.size(), visit);
  }
  void scan_part(const TablePart& part, std::size_t first, std::size_t stop,
                 FunctionRef<void(const RowBlock&)> visit) const override;
  bool keep_open() const override { return true; }
  Place place(std::size_t row) const override;

 private:
  class Block;
  struct Column {
    bool has_numbers = false;
    bool has_number_lists = false;
    std::optional<std::size_t> first_nested_row;
    std::size_t rows = 0;  // Up to the last one that has this cell.
  };
  struct Field {
    std::size_t column;
    std::size_t end;  // Of its text, which starts where that of the field before ends.
  };
  struct Row {
    std::size_t first_field;
    std::size_t line;
  };

  std::map<std::size_t, std::string> files_;  // By their first row.
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> indexes_;
  std::vector<Column> columns_;
  Array<Row> rows_;
  Array<Field> fields_;
  std::string texts_;
  bool is_undirected_ = false;
};

}  // namespace gnntrain
