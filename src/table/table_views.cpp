#include "table/table_views.h"

#include <spdlog/spdlog.h>

#include <exception>
#include <map>
#include <optional>
#include <set>
#include <string_view>

namespace gnntrain {
namespace {

class TableHead final : public TableView {
 public:
  TableHead(SharedTable whole, std::size_t rows) : TableView(std::move(whole)), rows_(rows) {}

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    struct Enough : std::exception {};
    try {
      whole().scan([&](const RowBlock& block) {
        const RowBlock* only = &block;
        visit({&only, 1});
        if (block.first_row() + block.size() >= rows_) throw Enough();
      });
    } catch (const Enough&) {
      return;
    }
  }

 private:
  std::size_t rows_;
};

// Takes each of its columns from one of two blocks, or leaves it blank.
class MixedBlock final : public RowBlock {
 public:
  // For each column, which of the first block's it is. Those after these are the second's.
  using Columns = std::vector<std::optional<std::size_t>>;

  MixedBlock(const RowBlock& block, const Columns& columns, std::size_t rows_before,
             std::unique_ptr<RowBlock> more = nullptr)
      : block_(block),
        columns_(columns),
        rows_before_(rows_before),
        more_(std::move(more)),
        blanks_(block.size()) {}

  std::size_t first_row() const override { return rows_before_ + block_.first_row(); }
  std::size_t size() const override { return block_.size(); }

  std::span<const std::string_view> texts(std::size_t column) const override {
    const auto [block, own] = find(column);
    return block != nullptr ? block->texts(own) : blanks_;
  }

  bool stores_numbers(std::size_t column) const override {
    const auto [block, own] = find(column);
    return block != nullptr && block->stores_numbers(own);
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    const auto [block, own] = find(column);
    return block != nullptr ? block->numbers(own, mark, values) : parse_numbers(column, mark, values);
  }

  bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const override {
    const auto [block, own] = find(column);
    return block != nullptr ? block->number_list(own, i, values) : RowBlock::number_list(column, i, values);
  }

 private:
  std::pair<const RowBlock*, std::size_t> find(std::size_t column) const {
    if (column >= columns_.size()) return {more_.get(), column - columns_.size()};
    return {columns_[column] ? &block_ : nullptr, columns_[column].value_or(0)};
  }

  const RowBlock& block_;
  const Columns& columns_;
  std::size_t rows_before_;
  std::unique_ptr<RowBlock> more_;
  std::vector<std::string_view> blanks_;
};

// What a view of several tables says of their columns.
class WideView : public TableView {
 public:
  explicit WideView(SharedTable first) : TableView(std::move(first)) {
    for (std::size_t column = 0; column < whole().names().size(); ++column)
      add_column(whole(), column, whole().names()[column]);
  }

  const std::vector<std::string>& names() const override { return names_; }
  ColumnKind kind(std::size_t column) const override { return kinds_[column]; }
  double ticks_per_second(std::size_t column) const override {
    return is_first(column) ? whole().ticks_per_second(column) : 1;
  }
  std::string describe(std::size_t column) const override {
    return is_first(column) ? whole().describe(column) : Table::describe(column);
  }

 protected:
  bool is_first(std::size_t column) const { return column < whole().names().size(); }

  std::optional<std::size_t> column_like(const std::string& name) const {
    const auto found = by_name_.find(fold_name(name));
    return name.empty() || found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  void add_column(const Table& table, std::size_t column, const std::string& name) {
    by_name_.emplace(fold_name(name), names_.size());
    names_.push_back(name);
    kinds_.push_back(table.kind(column));
  }

 private:
  std::vector<std::string> names_;
  std::vector<ColumnKind> kinds_;
  std::map<std::string, std::size_t> by_name_;
};

class StackedTable final : public WideView {
 public:
  StackedTable(SharedTable first, std::size_t start, std::size_t count,
               std::function<SharedTable(std::size_t)> open, StackedColumns rule)
      : WideView(first),
        first_(std::move(first)),
        start_(start),
        count_(count),
        open_(std::move(open)),
        rule_(rule) {
    for (std::size_t part = start + 1; rule == StackedColumns::all && part < count; ++part) {
      const SharedTable table = open_(part);
      for (std::size_t own = 0; own < table->names().size(); ++own) {
        if (!place_of(*table, own)) add_column(*table, own, table->names()[own]);
      }
    }
  }

  std::size_t stored_width() const override {
    return whole().stored_width() + names().size() - whole().names().size();
  }

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    std::size_t rows = 0;
    for (std::size_t part = start_; part < count_; ++part) {
      const SharedTable table = open(part);
      const MixedBlock::Columns columns = columns_of(*table);
      const std::size_t before = rows;
      scan_changed(
          *table,
          [&](const RowBlock& block) {
            rows += block.size();
            return std::make_unique<MixedBlock>(block, columns, before);
          },
          visit);
    }
  }

  Place place(std::size_t row) const override {
    for (std::size_t part = start_; part < count_; ++part) {
      const SharedTable table = open(part);
      std::size_t rows = 0;
      try {
        table->scan_waves([&](Wave wave) { rows = end_row(wave); });
      } catch (const DataError&) {
        return table->place(row);  // The caller cannot have read past this fault.
      }
      if (row < rows) return table->place(row);
      row -= rows;
    }
    return {file()};
  }

 private:
  SharedTable open(std::size_t part) const { return part == start_ ? first_ : open_(part); }

  // Columns without a name keep their position.
  std::optional<std::size_t> place_of(const Table& part, std::size_t own) const {
    const std::string& name = part.names()[own];
    return own < names().size() && names()[own] == name ? own : column_like(name);
  }

  MixedBlock::Columns columns_of(const Table& part) const {
    if (rule_ == StackedColumns::same) match_columns(part.names(), part.file());
    MixedBlock::Columns columns(names().size());
    for (std::size_t own = 0; own < part.names().size(); ++own) {
      if (const std::optional<std::size_t> column = place_of(part, own)) {
        columns[*column] = own;
      } else if (warned_.insert(part.names()[own]).second) {
        spdlog::warn("{}: {} is left out, as {} lacks it", part.file(), part.describe(own), file());
      }
    }
    return columns;
  }

  SharedTable first_;
  std::size_t start_;
  std::size_t count_;
  std::function<SharedTable(std::size_t)> open_;
  StackedColumns rule_;
  mutable std::set<std::string> warned_;
};

class WidenedTable final : public WideView {
 public:
  WidenedTable(SharedTable table, std::shared_ptr<const RecordTable> more, const std::string& prefix,
               RowMatcher match)
      : WideView(std::move(table)), more_(std::move(more)), match_(std::move(match)) {
    while (own_.size() < names().size()) own_.emplace_back(own_.size());
    for (std::size_t column = 0; column < more_->names().size(); ++column) {
      const std::string& name = more_->names()[column];
      add_column(*more_, column, column_like(name) ? prefix + name : name);
    }
  }

  std::string describe(std::size_t column) const override {
    return WideView::describe(column) +
           (is_first(column) || more_->file() == file() ? "" : " from " + more_->file());
  }

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    scan_changed(
        whole(), [&](const RowBlock& block) { return widened(block); }, visit);
  }

  std::vector<TablePart> parts() const override { return whole().parts(); }
  bool may_stay_open() const override { return whole().may_stay_open(); }
  bool keep_open() const override { return whole().keep_open(); }
  std::size_t expected_rows() const override { return whole().expected_rows(); }

  void scan_part(const TablePart& part, std::size_t first, std::size_t stop,
                 FunctionRef<void(const RowBlock&)> visit) const override {
    whole().scan_part(part, first, stop, [&](const RowBlock& block) { visit(*widened(block)); });
  }

 private:
  std::unique_ptr<RowBlock> widened(const RowBlock& block) const {
    std::vector<std::size_t> rows(block.size());
    match_(block, rows);
    return std::make_unique<MixedBlock>(block, own_, 0, more_->pick(rows, block.first_row()));
  }

  std::shared_ptr<const RecordTable> more_;
  RowMatcher match_;
  MixedBlock::Columns own_;
};

}  // namespace

void TableView::scan(FunctionRef<void(const RowBlock&)> visit) const {
  scan_waves([&](Wave wave) {
    for (const RowBlock* block : wave) visit(*block);
  });
}

void TableView::scan_changed(const Table& table,
                             FunctionRef<std::unique_ptr<RowBlock>(const RowBlock&)> change,
                             FunctionRef<void(Wave)> visit) {
  table.scan_waves([&](Wave wave) {
    std::vector<std::unique_ptr<RowBlock>> owners;
    std::vector<const RowBlock*> changed;
    for (const RowBlock* block : wave) {
      if (owners.emplace_back(change(*block))) changed.push_back(owners.back().get());
    }
    if (!changed.empty()) visit(changed);
  });
}

std::unique_ptr<Table> head_of(SharedTable table, std::size_t rows) {
  return std::make_unique<TableHead>(std::move(table), rows);
}

std::unique_ptr<Table> stack_tables(std::size_t count, std::function<SharedTable(std::size_t)> open,
                                    StackedColumns columns) {
  std::size_t start = 0;
  SharedTable first = open(start);
  while (first->names().empty() && start + 1 < count) first = open(++start);
  return std::make_unique<StackedTable>(std::move(first), start, count, std::move(open), columns);
}

std::unique_ptr<Table> with_columns(SharedTable table, std::shared_ptr<const RecordTable> more,
                                    const std::string& prefix, RowMatcher match) {
  return std::make_unique<WidenedTable>(std::move(table), std::move(more), prefix, std::move(match));
}

}  // namespace gnntrain
