// The rows in one piece of a delimited text file.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/array.h"
#include "table/formats/text_layout.h"
#include "table/table.h"

namespace gnntrain {

// One of a table's files.
struct TextFile {
  NamedText source;
  const TextLayout& layout;
  std::span<const std::size_t> columns;  // For each of its columns, which of the table's it is.
  const std::string& section;            // For messages.
};

// It reuses its memory, and is aligned so that threads which fill neighbours share no cache line.
class alignas(kCacheLine) TextBlock final : public RowBlock {
 public:
  // Takes the rows that start in [begin, limit), and returns where the last record ends. `begin` must be the
  // start of a record. After a DataError, the block holds the rows before the fault.
  std::size_t cut(const TextFile& file, std::size_t begin, std::size_t limit);

  void set_first_row(std::size_t row) { first_row_ = row; }

  // Where a row, counted from the table's first, starts in memory.
  const char* start_of(std::size_t row) const { return starts_[row - first_row_]; }

  std::size_t first_row() const override { return first_row_; }
  std::size_t size() const override { return size_; }

  std::span<const std::string_view> texts(std::size_t column) const override {
    return {cells_.data() + column * starts_.size(), size_};
  }

  std::size_t numbers(std::size_t column, DecimalMark mark, std::span<double> values) const override {
    return parse_numbers(column, mark, values);
  }

 private:
  bool cut_plain(const TextFile& file, std::string_view piece);
  bool repeats_header(const TextFile& file, std::size_t row) const;

  Array<const char*> starts_;      // Its size is the most rows that there is room for.
  Array<std::string_view> cells_;  // Column by column.
  std::optional<RecordScanner> scanner_;
  std::size_t first_row_ = 0;
  std::size_t size_ = 0;
};

}  // namespace gnntrain
