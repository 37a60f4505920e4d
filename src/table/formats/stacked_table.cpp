#include <utility>

#include "table/formats/formats.h"

namespace gnntrain {
namespace {

// For each of the table's columns, which of a part's it is.
using Columns = std::vector<std::optional<std::size_t>>;

class PartBlock final : public RowBlock {
 public:
  PartBlock(const RowBlock& block, const Columns& columns, std::size_t rows_before)
      : block_(&block), columns_(&columns), rows_before_(rows_before), blanks_(block.size()) {}

  std::size_t first_row() const override { return rows_before_ + block_->first_row(); }
  std::size_t size() const override { return block_->size(); }

  std::span<const std::string_view> texts(std::size_t column) const override {
    const std::optional<std::size_t> own = (*columns_)[column];
    return own ? block_->texts(*own) : blanks_;
  }

  bool stores_numbers(std::size_t column) const override {
    const std::optional<std::size_t> own = (*columns_)[column];
    return own && block_->stores_numbers(*own);
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    const std::optional<std::size_t> own = (*columns_)[column];
    return own ? block_->numbers(*own, mark, values) : parse_numbers(column, mark, values);
  }

  bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const override {
    const std::optional<std::size_t> own = (*columns_)[column];
    return own ? block_->number_list(*own, i, values) : RowBlock::number_list(column, i, values);
  }

 private:
  const RowBlock* block_;
  const Columns* columns_;
  std::size_t rows_before_;
  std::vector<std::string_view> blanks_;
};

class StackedTable final : public Table {
 public:
  explicit StackedTable(std::vector<std::unique_ptr<Table>> parts) : parts_(std::move(parts)) {
    for (const auto& part : parts_) columns_.push_back(add_columns(*part));
    for (Columns& columns : columns_) columns.resize(names_.size());
  }

  const std::string& file() const override { return parts_[0]->file(); }
  const std::vector<std::string>& names() const override { return names_; }
  ColumnKind kind(std::size_t column) const override { return kinds_[column]; }
  bool suggests_decimal_comma() const override { return parts_[0]->suggests_decimal_comma(); }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    scan_waves([&](Wave wave) {
      for (const RowBlock* block : wave) visit(*block);
    });
  }

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    std::size_t rows = 0;
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      parts_[part]->scan_waves([&, before = rows](Wave wave) {
        std::vector<PartBlock> blocks;
        std::vector<const RowBlock*> shifted;
        blocks.reserve(wave.size());
        for (const RowBlock* block : wave)
          shifted.push_back(&blocks.emplace_back(*block, columns_[part], before));
        rows = end_row(shifted);
        visit(shifted);
      });
    }
  }

  Place place(std::size_t row) const override {
    for (const auto& part : parts_) {
      std::size_t rows = 0;
      try {
        part->scan_waves([&](Wave wave) { rows = end_row(wave); });
      } catch (const DataError&) {
        return part->place(row);  // The caller cannot have read past this fault.
      }
      if (row < rows) return part->place(row);
      row -= rows;
    }
    return {file()};
  }

 private:
  // Columns without a name keep their position.
  Columns add_columns(const Table& part) {
    Columns columns(names_.size());
    for (std::size_t own = 0; own < part.names().size(); ++own) {
      const std::string& name = part.names()[own];
      const bool has_place = own < names_.size() && names_[own] == name;
      const std::optional<std::size_t> known = has_place ? own : name.empty() ? std::nullopt : find(name);
      if (known && !columns[*known]) {
        columns[*known] = own;
        continue;
      }
      names_.push_back(name);
      kinds_.push_back(part.kind(own));
      columns.emplace_back(own);
    }
    return columns;
  }

  std::vector<std::unique_ptr<Table>> parts_;
  std::vector<Columns> columns_;
  std::vector<std::string> names_;
  std::vector<ColumnKind> kinds_;
};

}  // namespace

std::unique_ptr<Table> stack_tables(std::vector<std::unique_ptr<Table>> parts) {
  return std::make_unique<StackedTable>(std::move(parts));
}

}  // namespace gnntrain
