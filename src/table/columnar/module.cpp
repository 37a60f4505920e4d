// Opens Parquet and Feather files. Arrow's thread pools and read-ahead stay off.
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <new>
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

// `Next` gives the next so many rows.
template <class Next>
class Cursor final : public ColumnCursor {
 public:
  explicit Cursor(Next next) : next_(std::move(next)) {}

  void advance(std::size_t rows) override {
    rows_ = next_(static_cast<std::int64_t>(rows));
    if (!rows_ || std::cmp_not_equal(rows_->length(), rows)) throw std::runtime_error("it ends early");
  }
  PackedCells<std::string> texts() const override { return texts_of(*rows_); }
  PackedCells<std::vector<double>> numbers() const override { return numbers_of(*rows_); }

 private:
  Next next_;
  Rows rows_;
};

template <class Next>
std::unique_ptr<ColumnCursor> make_cursor(Next next) {
  return std::make_unique<Cursor<Next>>(std::move(next));
}

std::vector<StoredColumn> columns_of(const arrow::Schema& schema) {
  std::vector<StoredColumn> columns;
  for (const auto& field : schema.fields()) {
    columns.push_back({field->name(), field->type()->ToString(), kind_of(*field->type())});
  }
  return columns;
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
  }

  const std::vector<StoredColumn>& columns() const override { return columns_; }
  std::size_t rows() const override { return rows_; }

  std::vector<std::size_t> groups() const override { return groups_; }

  std::unique_ptr<ColumnCursor> read(std::size_t column, std::optional<std::size_t> group) const override {
    if (group) return read_group(column, static_cast<int>(*group));
    std::unique_ptr<parquet::arrow::ColumnReader> reader;
    check(reader_->GetColumn(static_cast<int>(column), &reader));
    return make_cursor([reader = std::move(reader)](std::int64_t count) {
      Rows rows;
      check(reader->NextBatch(count, &rows));
      return rows;
    });
  }

 private:
  std::unique_ptr<ColumnCursor> read_group(std::size_t column, int group) const {
    const parquet::arrow::SchemaField* leaf = &reader_->manifest().schema_fields.at(column);
    while (!leaf->is_leaf()) leaf = &leaf->children.at(0);
    return make_cursor([batches = checked(reader_->GetRecordBatchReader({group}, {leaf->column_index})),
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
    });
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<StoredColumn> columns_;
  std::vector<std::size_t> groups_;
  std::size_t rows_ = 0;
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
