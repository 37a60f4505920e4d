#include "table/formats/record_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace gnntrain {

class RecordTable::Block final : public RowBlock {
 public:
  Block(const RecordTable& table, std::span<const std::size_t> rows, std::size_t first_row)
      : table_(table), first_row_(first_row), size_(rows.size()), cells_(table.columns_.size() * size_) {
    for (std::size_t i = 0; i < size_; ++i) {
      if (rows[i] != kNoRow) fill(i, rows[i]);
    }
  }

  std::size_t first_row() const override { return first_row_; }
  std::size_t size() const override { return size_; }

  std::span<const std::string_view> texts(std::size_t column) const override {
    if (const auto row = table_.columns_[column].first_nested_row) {
      throw DataError(
          table_.place(*row),
          fmt::format("{} cannot be used, as it has an object or a nested list", table_.describe(column)),
          "leave it out, or export it as columns of single values or of flat lists");
    }
    return {cells_.data() + column * size_, size_};
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    return parse_numbers(column, table_.columns_[column].has_numbers ? DecimalMark::point : mark, values);
  }

 private:
  void fill(std::size_t i, std::size_t row) {
    const Array<Field>& fields = table_.fields_;
    const std::size_t end = row + 1 < table_.rows_.size() ? table_.rows_[row + 1].first_field : fields.size();
    for (std::size_t field = table_.rows_[row].first_field; field < end; ++field) {
      const std::size_t begin = field == 0 ? 0 : fields[field - 1].end;
      cells_[fields[field].column * size_ + i] = {table_.texts_.data() + begin, fields[field].end - begin};
    }
  }

  const RecordTable& table_;
  std::size_t first_row_;
  std::size_t size_;
  std::vector<std::string_view> cells_;
};

std::size_t RecordTable::add_column(std::string_view name) {
  columns_.emplace_back();
  return indexes_[names_.emplace_back(trim(name))] = columns_.size() - 1;
}

std::size_t RecordTable::column_named(std::string_view name) {
  const auto known = indexes_.find(trim(name));
  return known != indexes_.end() ? known->second : add_column(name);
}

void RecordTable::add_cell(std::size_t column, std::string_view text, CellKind kind) {
  const std::size_t row = rows_.size() - 1;
  if (has_cell(column)) {
    throw DataError(place(row), fmt::format("the key {} is repeated in this row", quote(names_[column])),
                    "keep one of them");
  }
  Column& own = columns_[column];
  own.rows = rows_.size();
  own.has_numbers |= kind == CellKind::number;
  own.has_number_lists |= kind == CellKind::number_list;
  if (kind == CellKind::nested && !own.first_nested_row) own.first_nested_row = row;
  texts_ += text;
  fields_.push_back({column, texts_.size()});
}

std::unique_ptr<RowBlock> RecordTable::pick(std::span<const std::size_t> rows, std::size_t first_row) const {
  return std::make_unique<Block>(*this, rows, first_row);
}

ColumnKind RecordTable::kind(std::size_t column) const {
  if (columns_[column].first_nested_row) return ColumnKind::unusable;
  return columns_[column].has_number_lists ? ColumnKind::number_lists : ColumnKind::cells;
}

void RecordTable::scan_part(const TablePart& /*part*/, std::size_t first, std::size_t stop,
                            FunctionRef<void(const RowBlock&)> visit) const {
  constexpr std::size_t kCellsPerBlock = 8192;
  const std::size_t most = 1 + kCellsPerBlock / (1 + columns_.size());
  std::vector<std::size_t> rows;
  for (first -= first % most; first < std::min(stop, rows_.size()); first += most) {
    rows.resize(std::min(most, rows_.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    visit(Block(*this, rows, first));
  }
}

Place RecordTable::place(std::size_t row) const {
  return {std::prev(files_.upper_bound(row))->second, row < rows_.size() ? rows_[row].line : 0};
}

}  // namespace gnntrain
