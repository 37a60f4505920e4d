// Opens Parquet and Feather files. Arrow's thread pools and read-ahead stay off.
#include <arrow/array.h>
#include <arrow/array/array_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <nlohmann/json.hpp>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <array>
#include <cmath>
#include <cstring>
#include <functional>
#include <new>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "table/columnar/cells.h"
#include "table/columnar/encoder.h"
#include "table/columnar/status.h"
#include "table/formats/columnar_module.h"

namespace gnntrain {
namespace {

using Rows = std::shared_ptr<arrow::ChunkedArray>;
using Input = std::shared_ptr<arrow::io::BufferReader>;

using NextRows = std::function<Rows(std::int64_t count)>;

class Cells final : public StoredCells {
 public:
  explicit Cells(Rows rows) : rows_(std::move(rows)) {}

  PackedCells<std::string> texts() const override { return texts_of(*rows_); }
  PackedCells<std::vector<double>> numbers() const override { return numbers_of(*rows_); }
  bool integers(std::span<std::int64_t> values) const override { return integers_of(*rows_, values); }

 private:
  Rows rows_;
};

class Cursor final : public ColumnCursor {
 public:
  explicit Cursor(NextRows next) : next_(std::move(next)) {}

  std::unique_ptr<StoredCells> advance(std::size_t count) override {
    Rows rows = next_(static_cast<std::int64_t>(count));
    if (!rows || std::cmp_not_equal(rows->length(), count)) throw std::runtime_error("it ends early");
    return std::make_unique<Cells>(std::move(rows));
  }

 private:
  NextRows next_;
};

std::unique_ptr<ColumnCursor> make_cursor(NextRows next) { return std::make_unique<Cursor>(std::move(next)); }

std::vector<StoredColumn> columns_of(const arrow::Schema& schema) {
  std::vector<StoredColumn> columns;
  for (const auto& field : schema.fields()) {
    const arrow::DataType& type = *field->type();
    columns.push_back({field->name(), type.ToString(), kind_of(type), ticks_per_second(type)});
  }
  return columns;
}

template <class Builder, class ValueAt>
Rows make_rows(std::int64_t count, const ValueAt& value_at) {
  Builder builder(pool());
  for (std::int64_t row = 0; row < count; ++row) check(builder.Append(value_at(row)));
  return std::make_shared<arrow::ChunkedArray>(checked(builder.Finish()));
}

// Parquet's INTERVAL, which DuckDB writes, is months, days and milliseconds. A month counts as 30 days.
Rows seconds_of_intervals(const Rows& rows) {
  if (!rows) return rows;
  const auto all = std::static_pointer_cast<arrow::FixedSizeBinaryArray>(
      checked(arrow::Concatenate(rows->chunks(), pool())));
  return make_rows<arrow::DoubleBuilder>(all->length(), [&](std::int64_t row) {
    std::array<std::uint32_t, 3> parts = {};
    std::memcpy(parts.data(), all->GetValue(row), sizeof parts);
    return all->IsNull(row) ? std::nan("") : (parts[0] * 30.0 + parts[1]) * 86400 + parts[2] / 1000.0;
  });
}

// pandas stores an index that counts in even steps as a range. It is a column if it has a name.
struct NamedRange {
  std::string name;
  std::int64_t start = 0;
  std::int64_t step = 0;
};

std::optional<NamedRange> find_named_range(const parquet::FileMetaData& file, std::size_t rows) {
  if (!file.key_value_metadata()) return std::nullopt;
  const auto json =
      nlohmann::json::parse(file.key_value_metadata()->Get("pandas").ValueOr(""), nullptr, false);
  const nlohmann::json::json_pointer first("/index_columns/0");
  if (!json.contains(first / "name") || !json[first / "name"].is_string()) return std::nullopt;
  const NamedRange range = {json[first].at("name"), json[first].at("start"), json[first].at("step")};
  const double length = (json[first].at("stop").get<double>() - static_cast<double>(range.start)) /
                        static_cast<double>(range.step);
  // A part of a partitioned table may carry the range of the whole.
  return std::ceil(length) == static_cast<double>(rows) ? std::optional(range) : std::nullopt;
}

// Decodes only the columns that are asked for, a few pages at a time.
class ParquetFile final : public ColumnarFile {
 public:
  explicit ParquetFile(const Input& input) {
    parquet::ReaderProperties pages(pool());
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_batch_size(4096);
    // Nanoseconds overflow outside the years 1677 to 2262.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);

    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(input, pages));
    reader_ = checked(builder.memory_pool(pool())->properties(properties)->Build());
    std::shared_ptr<arrow::Schema> schema;
    check(reader_->GetSchema(&schema));
    columns_ = columns_of(*schema);
    // Some writers leave the file's own count at 0.
    const auto metadata = reader_->parquet_reader()->metadata();
    for (int group = 0; group < metadata->num_row_groups(); ++group)
      rows_ += groups_.emplace_back(metadata->RowGroup(group)->num_rows());
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (is_interval(column)) columns_[column].kind = StoredKind::number;
    }
    const std::optional<NamedRange> range = find_named_range(*metadata, rows_);
    if (!range || schema->GetFieldByName(range->name)) return;
    index_ = *range;
    columns_.push_back({.name = index_.name, .kind = StoredKind::number, .is_index = true});
  }

  const std::vector<StoredColumn>& columns() const override { return columns_; }
  std::size_t rows() const override { return rows_; }

  std::vector<std::size_t> groups() const override { return groups_; }

  std::unique_ptr<ColumnCursor> read(std::size_t column, std::optional<std::size_t> group) const override {
    if (columns_.at(column).is_index) return make_cursor(read_index(group.value_or(0)));
    const NextRows next = group ? read_group(column, static_cast<int>(*group)) : read_whole(column);
    if (!is_interval(column)) return make_cursor(next);
    return make_cursor([next](std::int64_t count) { return seconds_of_intervals(next(count)); });
  }

 private:
  bool is_interval(std::size_t column) const {
    const parquet::arrow::SchemaField& field = reader_->manifest().schema_fields.at(column);
    return field.is_leaf() && field.field->type()->Equals(arrow::fixed_size_binary(12)) &&
           reader_->manifest().descr->Column(field.column_index)->logical_type()->is_interval();
  }

  NextRows read_index(std::size_t group) const {
    const std::size_t before = std::accumulate(groups_.data(), groups_.data() + group, std::size_t{0});
    return [index = index_, next = static_cast<std::int64_t>(before)](std::int64_t count) mutable {
      const std::int64_t first = std::exchange(next, next + count);
      return make_rows<arrow::Int64Builder>(
          count, [&](std::int64_t row) { return index.start + (first + row) * index.step; });
    };
  }

  NextRows read_whole(std::size_t column) const {
    std::unique_ptr<parquet::arrow::ColumnReader> reader;
    check(reader_->GetColumn(static_cast<int>(column), &reader));
    return [reader = std::shared_ptr(std::move(reader))](std::int64_t count) {
      Rows rows;
      check(reader->NextBatch(count, &rows));
      return rows;
    };
  }

  NextRows read_group(std::size_t column, int group) const {
    const parquet::arrow::SchemaField* leaf = &reader_->manifest().schema_fields.at(column);
    while (!leaf->is_leaf()) leaf = &leaf->children.at(0);
    return [batches = std::shared_ptr(checked(reader_->GetRecordBatchReader({group}, {leaf->column_index}))),
            left = std::shared_ptr<arrow::Array>()](std::int64_t count) mutable {
      arrow::ArrayVector chunks;
      for (; count > 0; count -= chunks.back()->length()) {
        if (!left || left->length() == 0) {
          const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next());
          if (!batch) return Rows();
          left = batch->column(0);
        }
        left = left->Slice(chunks.emplace_back(left->Slice(0, count))->length());
      }
      return std::make_shared<arrow::ChunkedArray>(std::move(chunks));
    };
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<StoredColumn> columns_;
  std::vector<std::size_t> groups_;
  std::size_t rows_ = 0;
  NamedRange index_;
};

// Arrow's file or stream format. What is not compressed is used where it lies.
class FeatherFile final : public ColumnarFile {
 public:
  FeatherFile(const Input& input, bool is_stream) {
    arrow::ipc::IpcReadOptions options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = pool();
    options.use_threads = false;
    if (is_stream) {
      table_ = checked(checked(arrow::ipc::RecordBatchStreamReader::Open(input, options))->ToTable());
    } else {
      table_ = checked(checked(arrow::ipc::RecordBatchFileReader::Open(input.get(), options))->ToTable());
    }
    check(table_->ValidateFull());  // The reader trusts the file's offsets.
    columns_ = columns_of(*table_->schema());
  }

  const std::vector<StoredColumn>& columns() const override { return columns_; }
  std::size_t rows() const override { return table_->num_rows(); }

  std::unique_ptr<ColumnCursor> read(std::size_t column,
                                     std::optional<std::size_t> /*group*/) const override {
    return make_cursor(
        [all = table_->column(static_cast<int>(column)), next = std::int64_t{0}](std::int64_t count) mutable {
          return all->Slice(std::exchange(next, next + count), count);
        });
  }

 private:
  std::shared_ptr<arrow::Table> table_;
  std::vector<StoredColumn> columns_;
};

std::unique_ptr<ColumnarFile> open_file(std::string_view bytes) {
  if (bytes.starts_with("FEA1"))
    throw std::runtime_error("it is Feather version 1, and only version 2 is read");
  const auto input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  if (bytes.starts_with("PAR")) return std::make_unique<ParquetFile>(input);
  return std::make_unique<FeatherFile>(input, !bytes.starts_with("ARROW1"));
}

}  // namespace
}  // namespace gnntrain

extern "C" [[gnu::visibility("default")]] const gnntrain::ColumnarModule gnntrain_columnar_module{
    GNNTRAIN_VERSION, gnntrain::open_file, gnntrain::make_parquet_encoder};
