#include "io/table_head.h"

#include <string>
#include <utility>
#include <vector>

namespace gnntrain {
namespace {

class TableHead final : public Table {
 public:
  TableHead(std::shared_ptr<const Table> whole, std::size_t rows) : whole_(std::move(whole)), rows_(rows) {}

  const std::string& file() const override { return whole_->file(); }
  const std::vector<std::string>& names() const override { return whole_->names(); }
  ColumnKind kind(std::size_t column) const override { return whole_->kind(column); }
  bool suggests_decimal_comma() const override { return whole_->suggests_decimal_comma(); }
  Place place(std::size_t row) const override { return whole_->place(row); }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    struct Enough : std::exception {};
    try {
      whole_->scan([&](const RowBlock& block) {
        visit(block);
        if (block.first_row() + block.size() >= rows_) throw Enough();
      });
    } catch (const Enough&) {
      return;
    }
  }

 private:
  std::shared_ptr<const Table> whole_;
  std::size_t rows_;
};

}  // namespace

std::unique_ptr<Table> head_of(std::shared_ptr<const Table> table, std::size_t rows) {
  return std::make_unique<TableHead>(std::move(table), rows);
}

}  // namespace gnntrain
