#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <optional>
#include <utility>

#include "base/utf8.h"
#include "io/compression.h"
#include "table/formats/columnar_module.h"
#include "table/formats/formats.h"

namespace gnntrain {
namespace {

constexpr std::size_t kRowsPerBlock = 2048;

// Blames `file` for what the module throws.
template <class Read>
auto guarded(const std::string& file, std::string_view what, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view reason = error.what();
    const bool is_damage =
        reason.find("more than 64 bits") == reason.npos && reason.find("Unrecognized type") == reason.npos;
    throw DataError({file}, fmt::format("cannot read {}: {}", what, reason.substr(0, reason.find('\n'))),
                    is_damage
                        ? "copy or export the file again"
                        : "cast each column of a type that Arrow lacks, such as Int128, to Int64 or to text");
  }
}

struct OpenFile {
  explicit OpenFile(const std::filesystem::path& path) : name(path.string()), bytes(read_unpacked(path)) {
    const ColumnarModule& module = load_columnar_module(name);
    file = guarded(name, "this file", [&] { return module.open({bytes.data(), bytes.size()}); });
    for (const StoredColumn& column : file->columns()) names.emplace_back(trim(column.name));
  }

  std::string name;
  SharedArray<char> bytes;
  std::unique_ptr<ColumnarFile> file;
  std::vector<std::string> names;
};

// A whole file, or one of its groups.
struct Stretch {
  std::optional<std::size_t> group;
  std::size_t rows = 0;
};

// One column of one file. It catches up with the block that is being visited only when asked for cells.
class LazyColumn {
 public:
  LazyColumn(const OpenFile& open, std::size_t index, Stretch stretch)
      : open_(&open), index_(index), stretch_(stretch), label_("column " + quote(open.names[index])) {}

  StoredKind kind() const { return open_->file->columns()[index_].kind; }

  // `first` is the block's first row in the stretch.
  std::span<const std::string_view> texts(std::size_t first) {
    reach(first);
    if (!views_.empty()) return views_;
    texts_ = guarded(open_->name, label_, [&] { return cursor_->texts(); });
    if (!is_utf8(texts_.values)) {
      throw DataError({open_->name}, label_ + " is stored as text, but is not UTF-8",
                      "write it as UTF-8, or as a binary column");
    }
    std::size_t begin = 0;
    for (const std::size_t end : texts_.ends) {
      views_.emplace_back(texts_.values.data() + begin, end - begin);
      begin = end;
    }
    return views_;
  }

  const PackedCells<std::vector<double>>& numbers(std::size_t first) {
    reach(first);
    if (numbers_.ends.empty()) numbers_ = guarded(open_->name, label_, [&] { return cursor_->numbers(); });
    return numbers_;
  }

 private:
  void reach(std::size_t first) {
    if (next_row_ > first) return;
    if (kind() == StoredKind::unusable) {
      throw DataError(
          {open_->name},
          fmt::format("{} cannot be used, as its type is {}", label_, open_->file->columns()[index_].type),
          "leave it out, or export it as columns of single values or of flat lists");
    }
    guarded(open_->name, label_, [&] {
      if (!cursor_) cursor_ = open_->file->read(index_, stretch_.group);
      for (; next_row_ <= first; next_row_ += kRowsPerBlock) {
        cursor_->advance(std::min(kRowsPerBlock, stretch_.rows - next_row_));
      }
    });
    views_.clear();
    numbers_ = {};
  }

  const OpenFile* open_;
  std::size_t index_;
  Stretch stretch_;
  std::string label_;
  std::unique_ptr<ColumnCursor> cursor_;
  std::size_t next_row_ = 0;
  PackedCells<std::string> texts_;
  std::vector<std::string_view> views_;
  PackedCells<std::vector<double>> numbers_;
};

class ColumnarBlock final : public RowBlock {
 public:
  // `columns` says which of the table's each of the file's is.
  ColumnarBlock(const OpenFile& open, std::span<const std::size_t> columns, std::size_t rows_before,
                Stretch stretch)
      : columns_(columns.size()), rows_before_(rows_before), rows_(stretch.rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns_[columns[i]].emplace(open, i, stretch);
  }

  std::size_t first_row() const override { return rows_before_ + first_; }
  std::size_t size() const override { return std::min(kRowsPerBlock, rows_ - first_); }

  std::span<const std::string_view> texts(std::size_t column) const override {
    return columns_[column]->texts(first_);
  }

  bool stores_numbers(std::size_t column) const override {
    return columns_[column]->kind() == StoredKind::number;
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    if (!stores_numbers(column)) return parse_numbers(column, mark, values);
    std::ranges::copy(columns_[column]->numbers(first_).values, values.begin());
    return size();
  }

  bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const override {
    if (columns_[column]->kind() != StoredKind::number_list) return RowBlock::number_list(column, i, values);
    const auto& [numbers, ends] = columns_[column]->numbers(first_);
    values.assign(numbers.data() + (i == 0 ? 0 : ends[i - 1]), numbers.data() + ends[i]);
    return true;
  }

  void start_next() { first_ += size(); }

 private:
  mutable std::vector<std::optional<LazyColumn>> columns_;
  std::size_t rows_before_;
  std::size_t rows_;
  std::size_t first_ = 0;
};

class ColumnarTable final : public Table {
 public:
  explicit ColumnarTable(std::vector<std::filesystem::path> files) : files_(std::move(files)) {
    do {
      first_ = std::make_unique<OpenFile>(files_.at(next_file_++));
    } while (first_->file->rows() == 0 && next_file_ < files_.size());
  }

  const std::string& file() const override { return first_->name; }
  const std::vector<std::string>& names() const override { return first_->names; }
  bool suggests_decimal_comma() const override { return false; }

  std::size_t stored_width() const override {
    return static_cast<std::size_t>(
        std::ranges::count(first_->file->columns(), false, &StoredColumn::is_index));
  }

  double ticks_per_second(std::size_t column) const override {
    return first_->file->columns()[column].ticks_per_second;
  }

  ColumnKind kind(std::size_t column) const override {
    const StoredKind stored = first_->file->columns()[column].kind;
    if (stored == StoredKind::unusable) return ColumnKind::unusable;
    return stored == StoredKind::number_list ? ColumnKind::number_lists : ColumnKind::cells;
  }

  void scan(FunctionRef<void(const RowBlock&)> visit) const override {
    visit_files([&](const OpenFile& open, std::size_t rows_before) {
      if (open.file->rows() == 0 || open.names.empty()) return;
      ColumnarBlock block(open, match_columns(open.names, open.name), rows_before, {{}, open.file->rows()});
      for (; block.size() > 0; block.start_next()) visit(block);
    });
  }

  std::vector<TablePart> parts() const override {
    std::vector<TablePart> found;
    std::size_t first = 0;
    for (const std::size_t rows : first_->file->groups())
      found.push_back({std::exchange(first, first + rows), rows, found.size()});
    return found;
  }

  void scan_part(const TablePart& part, std::size_t /*first*/, std::size_t stop,
                 FunctionRef<void(const RowBlock&)> visit) const override {
    ColumnarBlock block(*first_, match_columns(names(), file()), part.first_row, {part.begin, part.rows});
    for (; block.size() > 0 && block.first_row() < stop; block.start_next()) visit(block);
  }

  Place place(std::size_t row) const override {
    Place found{file()};
    visit_files([&](const OpenFile& open, std::size_t rows_before) {
      if (row >= rows_before && row - rows_before < open.file->rows())
        found = {open.name, row - rows_before + 1};
    });
    return found;
  }

 private:
  void visit_files(FunctionRef<void(const OpenFile&, std::size_t rows_before)> visit) const {
    visit(*first_, 0);
    std::size_t rows = first_->file->rows();
    for (std::size_t i = next_file_; i < files_.size(); ++i) {
      const OpenFile open(files_[i]);
      visit(open, rows);
      rows += open.file->rows();
    }
  }

  std::vector<std::filesystem::path> files_;
  std::unique_ptr<const OpenFile> first_;
  std::size_t next_file_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_columnar_table(std::vector<std::filesystem::path> files) {
  return std::make_unique<ColumnarTable>(std::move(files));
}

}  // namespace gnntrain
