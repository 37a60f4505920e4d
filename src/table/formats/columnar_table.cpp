#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "base/parallel.h"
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

// One column of one file, for the blocks of a wave. It is decoded only as far as cells are asked for. Any
// number of threads may ask.
class LazyColumn {
 public:
  LazyColumn(const OpenFile& open, std::size_t index, Stretch stretch, std::size_t blocks)
      : open_(&open),
        index_(index),
        stretch_(stretch),
        label_("column " + quote(open.names[index])),
        slots_(blocks) {}

  StoredKind kind() const { return open_->file->columns()[index_].kind; }

  // `first` is the wave's first row in the stretch. A column that the last wave used is decoded at once.
  void begin_wave(std::size_t first) {
    for (Slot& slot : slots_) slot.cells.reset();
    first_ = first;
    if (std::exchange(was_used_, false)) decode_through(slots_.size() - 1);
  }

  std::span<const std::string_view> texts(std::size_t block) {
    Slot& slot = reach(block);
    const std::lock_guard lock(slot.mutex);
    if (!slot.views.empty()) return slot.views;
    slot.texts = guarded(open_->name, label_, [&] { return slot.cells->texts(); });
    if (!is_utf8(slot.texts.values)) {
      throw DataError({open_->name}, label_ + " is stored as text, but is not UTF-8",
                      "write it as UTF-8, or as a binary column");
    }
    std::size_t begin = 0;
    for (const std::size_t end : slot.texts.ends) {
      slot.views.emplace_back(slot.texts.values.data() + begin, end - begin);
      begin = end;
    }
    return slot.views;
  }

  const PackedCells<std::vector<double>>& numbers(std::size_t block) {
    Slot& slot = reach(block);
    const std::lock_guard lock(slot.mutex);
    if (slot.numbers.ends.empty())
      slot.numbers = guarded(open_->name, label_, [&] { return slot.cells->numbers(); });
    return slot.numbers;
  }

  bool integers(std::size_t block, std::span<std::int64_t> values) {
    return reach(block).cells->integers(values);
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<StoredCells> cells;
    PackedCells<std::string> texts;
    std::vector<std::string_view> views;
    PackedCells<std::vector<double>> numbers;
  };

  Slot& reach(std::size_t block) {
    if (kind() == StoredKind::unusable) {
      throw DataError(
          {open_->name},
          fmt::format("{} cannot be used, as its type is {}", label_, open_->file->columns()[index_].type),
          "leave it out, or export it as columns of single values or of flat lists");
    }
    const std::lock_guard lock(mutex_);
    was_used_ = true;
    decode_through(block);
    if (!slots_[block].cells) std::rethrow_exception(fault_);
    return slots_[block];
  }

  // A fault waits for the block that it is in, since an earlier one may have another.
  void decode_through(std::size_t block) {
    const std::size_t end = std::min(stretch_.rows, first_ + (block + 1) * kRowsPerBlock);
    if (fault_ || next_row_ >= end) return;
    try {
      guarded(open_->name, label_, [&] {
        if (!cursor_) cursor_ = open_->file->read(index_, stretch_.group);
        for (; next_row_ < end; next_row_ += kRowsPerBlock) {
          std::unique_ptr<StoredCells> cells =
              cursor_->advance(std::min(kRowsPerBlock, stretch_.rows - next_row_));
          if (next_row_ < first_) continue;
          Slot& slot = slots_[(next_row_ - first_) / kRowsPerBlock];
          slot.cells = std::move(cells);
          slot.views.clear();
          slot.numbers = {};
        }
      });
    } catch (const DataError&) {
      fault_ = std::current_exception();
    }
  }

  const OpenFile* open_;
  std::size_t index_;
  Stretch stretch_;
  std::string label_;
  std::mutex mutex_;  // For the cursor.
  std::unique_ptr<ColumnCursor> cursor_;
  std::exception_ptr fault_;
  std::size_t next_row_ = 0;
  std::size_t first_ = 0;
  bool was_used_ = false;
  std::vector<Slot> slots_;
};

using LazyColumns = std::vector<std::optional<LazyColumn>>;

class ColumnarBlock final : public RowBlock {
 public:
  // It is block `number` of its wave.
  ColumnarBlock(LazyColumns& columns, std::size_t number, std::size_t first_row, std::size_t size)
      : columns_(&columns), number_(number), first_row_(first_row), size_(size) {}

  std::size_t first_row() const override { return first_row_; }
  std::size_t size() const override { return size_; }

  std::span<const std::string_view> texts(std::size_t column) const override {
    return at(column).texts(number_);
  }

  bool stores_numbers(std::size_t column) const override { return at(column).kind() == StoredKind::number; }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    if (!stores_numbers(column)) return parse_numbers(column, mark, values);
    std::ranges::copy(at(column).numbers(number_).values, values.begin());
    return size();
  }

  bool integers(std::size_t column, std::span<std::int64_t> values) const override {
    return at(column).integers(number_, values);
  }

  bool number_list(std::size_t column, std::size_t i, std::vector<double>& values) const override {
    if (at(column).kind() != StoredKind::number_list) return RowBlock::number_list(column, i, values);
    const auto& [numbers, ends] = at(column).numbers(number_);
    values.assign(numbers.data() + (i == 0 ? 0 : ends[i - 1]), numbers.data() + ends[i]);
    return true;
  }

 private:
  LazyColumn& at(std::size_t column) const { return (*columns_)[column].value(); }

  LazyColumns* columns_;
  std::size_t number_;
  std::size_t first_row_;
  std::size_t size_;
};

// Visits the stretch in waves of `length` blocks, up to the one with the row before `stop`. `order` says
// which of the table's columns each of the file's is.
void scan_stretch(const OpenFile& open, std::span<const std::size_t> order, std::size_t rows_before,
                  Stretch stretch, std::size_t stop, std::size_t length, FunctionRef<void(Wave)> visit) {
  LazyColumns columns(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) columns[order[i]].emplace(open, i, stretch, length);
  for (std::size_t first = 0; first < stretch.rows && rows_before + first < stop;) {
    parallel_ranges(columns.size(), length > 1 ? 1 : columns.size() + 1,
                    [&](std::size_t begin, std::size_t end) {
                      for (std::size_t column = begin; column < end; ++column)
                        columns[column].value().begin_wave(first);
                    });
    std::deque<ColumnarBlock> blocks;
    std::vector<const RowBlock*> wave;
    for (; wave.size() < length && first < stretch.rows; first += kRowsPerBlock)
      wave.push_back(&blocks.emplace_back(columns, wave.size(), rows_before + first,
                                          std::min(kRowsPerBlock, stretch.rows - first)));
    visit(wave);
  }
}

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
    scan_files(1, [&](Wave wave) { visit(*wave[0]); });
  }

  void scan_waves(FunctionRef<void(Wave)> visit) const override {
    constexpr std::size_t kColumnBlocksPerThread = 64;
    const std::size_t length =
        kColumnBlocksPerThread * thread_budget() / std::max<std::size_t>(names().size(), 1);
    scan_files(thread_budget() == 1 ? 1 : std::max<std::size_t>(length, 2), visit);
  }

  std::size_t expected_rows() const override {
    return std::min(first_->file->rows(), 8 * first_->bytes.size());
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
    scan_stretch(*first_, match_columns(names(), file()), part.first_row, {part.begin, part.rows}, stop, 1,
                 [&](Wave wave) { visit(*wave[0]); });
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
  void scan_files(std::size_t length, FunctionRef<void(Wave)> visit) const {
    visit_files([&](const OpenFile& open, std::size_t rows_before) {
      if (open.file->rows() == 0 || open.names.empty()) return;
      scan_stretch(open, match_columns(open.names, open.name), rows_before, {{}, open.file->rows()}, SIZE_MAX,
                   length, visit);
    });
  }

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
