// What the program needs of Parquet and Feather files. A module that is loaded on demand provides it through
// Apache Arrow, on the calling thread alone. It reports a damaged file as std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/output_column.h"

namespace gnntrain {

enum class StoredKind { text, number, text_list, number_list, unusable };

struct StoredColumn {
  std::string name;
  std::string type;  // As Arrow spells it.
  StoredKind kind = StoredKind::text;
  double ticks_per_second = 1;  // As a Table has it.
  bool is_index = false;        // Of pandas, and only a range in the metadata. Such columns come last.
};

// The cells of some rows, end to end. That of row i ends at `ends[i]`.
template <class Values>
struct PackedCells {
  Values values;
  std::vector<std::size_t> ends;
};

// Some rows of one usable column, decoded.
class StoredCells {
 public:
  virtual ~StoredCells() = default;

  // Null and NaN are empty. A floating-point number never looks like an integer.
  virtual PackedCells<std::string> texts() const = 0;

  // For numbers and lists of them. A null number is NaN, and a null list is empty.
  virtual PackedCells<std::vector<double>> numbers() const = 0;

  // As a RowBlock has it.
  virtual bool integers(std::span<std::int64_t> values) const = 0;
};

// Goes through one usable column from its first row. Cursors of one file may be used side by side.
class ColumnCursor {
 public:
  virtual ~ColumnCursor() = default;

  // The next `rows` rows, which must exist.
  virtual std::unique_ptr<StoredCells> advance(std::size_t rows) = 0;
};

class ColumnarFile {
 public:
  virtual ~ColumnarFile() = default;

  virtual const std::vector<StoredColumn>& columns() const = 0;
  virtual std::size_t rows() const = 0;

  // The rows of each group that can be read alone.
  virtual std::vector<std::size_t> groups() const { return {rows()}; }
  // Of one group, or of all. The file must outlive the cursor.
  virtual std::unique_ptr<ColumnCursor> read(std::size_t column, std::optional<std::size_t> group) const = 0;
};

// Makes a Parquet file. Each call returns the next of its bytes, which may be none.
class ParquetEncoder {
 public:
  virtual ~ParquetEncoder() = default;

  virtual std::string add(std::span<const OutputColumn> rows) = 0;
  virtual std::string finish() = 0;
};

struct ColumnarModule {
  const char* version;
  // `bytes` must outlive the file.
  std::unique_ptr<ColumnarFile> (*open)(std::string_view bytes);
  std::unique_ptr<ParquetEncoder> (*make_encoder)();
};

bool has_columnar_module();
bool is_columnar_module_loaded();

// Throws a ResourceError about `file` if this build has no such module, or it cannot be loaded.
const ColumnarModule& load_columnar_module(const std::string& file);

}  // namespace gnntrain
