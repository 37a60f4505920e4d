#include "table/columnar/encoder.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <utility>

#include "table/columnar/status.h"
#include "table/formats/columnar_module.h"

namespace gnntrain {
namespace {

// Holds what was written until it is taken.
class Outbox final : public arrow::io::OutputStream {
 public:
  using arrow::io::OutputStream::Write;

  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes_.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string take() { return std::exchange(bytes_, {}); }

 private:
  std::string bytes_;
  std::int64_t position_ = 0;
};

std::shared_ptr<arrow::Array> array_of(const OutputColumn& column) {
  const auto rows = static_cast<std::int64_t>(column.rows());
  if (column.kind == OutputColumn::Kind::text) {
    std::string bytes;
    std::vector<std::int32_t> ends = {0};
    for (const std::string& text : column.texts) {
      if (bytes.append(text).size() > INT32_MAX) throw std::runtime_error("the ids are too long for Parquet");
      ends.push_back(static_cast<std::int32_t>(bytes.size()));
    }
    return std::make_shared<arrow::StringArray>(rows, arrow::Buffer::FromVector(std::move(ends)),
                                                arrow::Buffer::FromString(std::move(bytes)));
  }
  if (column.kind == OutputColumn::Kind::count) {
    return std::make_shared<arrow::Int32Array>(rows, arrow::Buffer::FromVector(std::vector<std::int32_t>(
                                                         column.numbers.begin(), column.numbers.end())));
  }
  if (column.kind == OutputColumn::Kind::amount)
    return std::make_shared<arrow::DoubleArray>(rows, arrow::Buffer::FromVector(column.amounts));
  auto numbers = std::make_shared<arrow::FloatArray>(std::ssize(column.numbers),
                                                     arrow::Buffer::FromVector(column.numbers));
  if (column.kind == OutputColumn::Kind::number) return numbers;
  return checked(arrow::FixedSizeListArray::FromArrays(numbers, static_cast<std::int32_t>(column.width)));
}

class Encoder final : public ParquetEncoder {
 public:
  std::string add(std::span<const OutputColumn> columns) override {
    arrow::ArrayVector arrays;
    arrow::FieldVector fields;
    for (const OutputColumn& column : columns) {
      fields.push_back(arrow::field(column.name, arrays.emplace_back(array_of(column))->type(), false));
    }
    const auto schema = arrow::schema(std::move(fields));
    if (!writer_) open(*schema);
    const std::int64_t rows = arrays[0]->length();
    check(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema, rows, std::move(arrays))));
    return outbox_->take();
  }

  std::string finish() override {
    check(writer_->Close());
    return outbox_->take();
  }

 private:
  void open(const arrow::Schema& schema) {
    constexpr std::int64_t kGroupRows = 1 << 16;  // A group is held whole until it is full.
    parquet::WriterProperties::Builder properties;
    properties.memory_pool(pool())->max_row_group_length(kGroupRows);
    if (arrow::util::Codec::IsAvailable(arrow::Compression::SNAPPY))
      properties.compression(arrow::Compression::SNAPPY);
    writer_ = checked(parquet::arrow::FileWriter::Open(schema, pool(), outbox_, properties.build()));
  }

  std::shared_ptr<Outbox> outbox_ = std::make_shared<Outbox>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<ParquetEncoder> make_parquet_encoder() { return std::make_unique<Encoder>(); }

}  // namespace gnntrain
