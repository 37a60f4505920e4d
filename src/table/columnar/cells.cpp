#include "table/columnar/cells.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "base/array.h"
#include "base/half.h"
#include "table/formats/columnar_module.h"
#include "table/stored_text.h"

namespace gnntrain {
namespace {

using Type = arrow::Type;

struct Cell {
  const arrow::Array* array;
  std::int64_t row;

  template <class Array>
  const Array& as() const {
    return static_cast<const Array&>(*array);
  }
  Type::type type() const { return array->type_id(); }
  bool is_null() const { return type() == Type::NA || array->IsNull(row); }
};

// Looks through dictionaries and extension types.
Cell resolve(Cell cell) {
  if (cell.type() == Type::EXTENSION)
    return resolve({cell.as<arrow::ExtensionArray>().storage().get(), cell.row});
  if (cell.type() != Type::DICTIONARY || cell.is_null()) return cell;
  const auto& codes = cell.as<arrow::DictionaryArray>();
  return resolve({codes.dictionary().get(), codes.GetValueIndex(cell.row)});
}

double seconds_in(Cell cell) {
  return static_cast<double>(cell.as<arrow::DurationArray>().Value(cell.row)) /
         ticks_per_second(*cell.array->type());
}

// Returns whether the cell is a binary number.
template <class Use>
bool visit_number(Cell cell, const Use& use) {
  const auto give = [&](auto value) {
    use(value);
    return true;
  };
  // clang-format off
  switch (cell.type()) {
    case Type::INT8: return give(cell.as<arrow::Int8Array>().Value(cell.row));
    case Type::INT16: return give(cell.as<arrow::Int16Array>().Value(cell.row));
    case Type::INT32: return give(cell.as<arrow::Int32Array>().Value(cell.row));
    case Type::INT64: return give(cell.as<arrow::Int64Array>().Value(cell.row));
    case Type::UINT8: return give(cell.as<arrow::UInt8Array>().Value(cell.row));
    case Type::UINT16: return give(cell.as<arrow::UInt16Array>().Value(cell.row));
    case Type::UINT32: return give(cell.as<arrow::UInt32Array>().Value(cell.row));
    case Type::UINT64: return give(cell.as<arrow::UInt64Array>().Value(cell.row));
    case Type::DURATION: return give(seconds_in(cell));
    case Type::HALF_FLOAT: return give(to_float(Half{cell.as<arrow::HalfFloatArray>().Value(cell.row)}));
    case Type::FLOAT: return give(cell.as<arrow::FloatArray>().Value(cell.row));
    case Type::DOUBLE: return give(cell.as<arrow::DoubleArray>().Value(cell.row));
    default: return false;
  }
  // clang-format on
}

// Returns whether the cell is a list.
template <class Use>
bool visit_elements(Cell cell, const Use& use) {
  const auto give = [&](const auto& lists) {
    const std::int64_t first = lists.value_offset(cell.row);
    const std::int64_t end = first + lists.value_length(cell.row);
    for (std::int64_t row = first; row < end; ++row) use(resolve({lists.values().get(), row}));
    return true;
  };
  // clang-format off
  switch (cell.type()) {
    case Type::LIST: return give(cell.as<arrow::ListArray>());
    case Type::LARGE_LIST: return give(cell.as<arrow::LargeListArray>());
    case Type::FIXED_SIZE_LIST: return give(cell.as<arrow::FixedSizeListArray>());
    default: return false;
  }
  // clang-format on
}

template <std::integral Number>
void write_number(Number value, std::string& out) {
  std::array<char, 32> buffer{};
  out.append(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
}
using gnntrain::write_number;

// Arrow writes 0E-10 and 12.000 for whole numbers.
void write_decimal(std::string_view text, std::string& out) {
  const std::size_t point = text.find('.');
  const bool is_whole = point != text.npos && text.find_first_not_of('0', point + 1) == text.npos;
  out += text.starts_with("0E") || text.starts_with("0.E") ? "0" : is_whole ? text.substr(0, point) : text;
}

void write_text(Cell cell, std::string& out);

void write_list(Cell cell, std::string& out) {
  ListWriter list(out);
  std::string text;
  visit_elements(cell, [&](Cell element) {
    text.clear();
    write_text(element, text);
    list.add(text, kind_of(*element.array->type()) != StoredKind::number);
  });
  list.close();
}

void write_text(Cell cell, std::string& out) {
  if (cell.is_null() || visit_number(cell, [&](auto value) { write_number(value, out); })) return;
  const Type::type type = cell.type();
  const auto write = [&](std::string_view bytes) {
    if (!arrow::is_string(type) && type != Type::STRING_VIEW) return write_bytes(bytes, out);
    out += bytes;
  };
  if (arrow::is_binary_like(type)) {
    write(cell.as<arrow::BinaryArray>().GetView(cell.row));
  } else if (arrow::is_large_binary_like(type)) {
    write(cell.as<arrow::LargeBinaryArray>().GetView(cell.row));
  } else if (arrow::is_binary_view_like(type)) {
    write(cell.as<arrow::BinaryViewArray>().GetView(cell.row));
  } else if (type == Type::FIXED_SIZE_BINARY) {
    write_hexadecimal(cell.as<arrow::FixedSizeBinaryArray>().GetView(cell.row), out);
  } else if (type == Type::BOOL) {
    out += cell.as<arrow::BooleanArray>().Value(cell.row) ? "true" : "false";
  } else if (arrow::is_list(type)) {
    write_list(cell, out);
  } else {
    const auto scalar = cell.array->GetScalar(cell.row);
    if (!scalar.ok()) throw std::runtime_error(scalar.status().message());
    if (arrow::is_decimal(type)) return write_decimal((*scalar)->ToString(), out);
    out += (*scalar)->ToString();
  }
}

double number_in(Cell cell) {
  double number = std::numeric_limits<double>::quiet_NaN();
  if (cell.is_null() || visit_number(cell, [&](auto value) { number = static_cast<double>(value); }))
    return number;
  if (cell.type() == Type::BOOL) return cell.as<arrow::BooleanArray>().Value(cell.row) ? 1 : 0;
  std::string decimal;
  write_text(cell, decimal);
  return std::strtod(decimal.c_str(), nullptr);
}

template <class Values, class Write>
PackedCells<Values> pack(const arrow::ChunkedArray& rows, const Write& write) {
  PackedCells<Values> cells;
  cells.ends.reserve(rows.length());
  for (const auto& chunk : rows.chunks()) {
    for (std::int64_t row = 0; row < chunk->length(); ++row) {
      write(resolve({chunk.get(), row}), cells.values);
      cells.ends.push_back(cells.values.size());
    }
  }
  return cells;
}

// Ids and categories are mostly integers, so those are written without a look at each cell's type.
template <class Integers>
PackedCells<std::string> pack_integers(const arrow::ChunkedArray& rows) {
  constexpr std::size_t kMostCharacters = 20;
  PackedCells<std::string> cells = {std::string(rows.length() * kMostCharacters, '\0'),
                                    std::vector<std::size_t>(rows.length())};
  char* out = cells.values.data();
  std::size_t* end = cells.ends.data();
  for (const auto& chunk : rows.chunks()) {
    const auto& integers = static_cast<const Integers&>(*chunk);
    const bool has_nulls = integers.null_count() > 0;
    for (std::int64_t row = 0; row < integers.length(); ++row) {
      if (!has_nulls || integers.IsValid(row))
        out = std::to_chars(out, out + kMostCharacters, integers.Value(row)).ptr;
      *end++ = static_cast<std::size_t>(out - cells.values.data());
    }
  }
  cells.values.resize(static_cast<std::size_t>(out - cells.values.data()));
  return cells;
}

// Arrow is slow to spell one, and the rows of a log often share theirs.
PackedCells<std::string> pack_timestamps(const arrow::ChunkedArray& rows) {
  std::optional<std::int64_t> last;
  std::string text;
  return pack<std::string>(rows, [&](Cell cell, std::string& out) {
    if (cell.is_null()) return;
    if (const std::int64_t value = cell.as<arrow::TimestampArray>().Value(cell.row);
        std::exchange(last, value) != value) {
      text.clear();
      write_text(cell, text);
    }
    out += text;
  });
}

}  // namespace

StoredKind kind_of(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::DICTIONARY) return kind_of(*static_cast<const arrow::DictionaryType&>(type).value_type());
  if (id == Type::EXTENSION) return kind_of(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  if (arrow::is_list(id)) {
    const StoredKind element = kind_of(*type.field(0)->type());
    if (element == StoredKind::number) return StoredKind::number_list;
    return element == StoredKind::text ? StoredKind::text_list : StoredKind::unusable;
  }
  if (arrow::is_numeric(id) || arrow::is_decimal(id) || id == Type::BOOL || id == Type::DURATION) {
    return StoredKind::number;
  }
  return arrow::is_nested(id) ? StoredKind::unusable : StoredKind::text;
}

double ticks_per_second(const arrow::DataType& type) {
  if (type.id() != Type::DURATION) return 1;
  return std::array{1.0, 1e3, 1e6, 1e9}.at(static_cast<const arrow::DurationType&>(type).unit());
}

PackedCells<std::string> texts_of(const arrow::ChunkedArray& rows) {
  if (rows.type()->id() == Type::INT32) return pack_integers<arrow::Int32Array>(rows);
  if (rows.type()->id() == Type::INT64) return pack_integers<arrow::Int64Array>(rows);
  if (rows.type()->id() == Type::TIMESTAMP) return pack_timestamps(rows);
  if (rows.type()->id() != Type::STRING || rows.null_count() > 0) return pack<std::string>(rows, write_text);
  // The usual column of text is packed already.
  PackedCells<std::string> cells;
  cells.ends.reserve(rows.length());
  for (const auto& chunk : rows.chunks()) {
    const auto& texts = static_cast<const arrow::StringArray&>(*chunk);
    if (texts.length() == 0) continue;
    for (std::int64_t row = 1; row <= texts.length(); ++row)
      cells.ends.push_back(cells.values.size() + (texts.value_offset(row) - texts.value_offset(0)));
    cells.values.append(texts.GetView(0).data(), texts.total_values_length());
  }
  return cells;
}

bool integers_of(const arrow::ChunkedArray& rows, std::span<std::int64_t> values) {
  const Type::type type = rows.type()->id();
  if ((type != Type::INT32 && type != Type::INT64) || rows.null_count() > 0) return false;
  std::int64_t* out = values.data();
  for (const auto& chunk : rows.chunks()) {
    out = type == Type::INT32
              ? std::copy_n(static_cast<const arrow::Int32Array&>(*chunk).raw_values(), chunk->length(), out)
              : std::copy_n(static_cast<const arrow::Int64Array&>(*chunk).raw_values(), chunk->length(), out);
  }
  return true;
}

PackedCells<std::vector<double>> numbers_of(const arrow::ChunkedArray& rows) {
  const bool has_lists = kind_of(*rows.type()) == StoredKind::number_list;
  return pack<std::vector<double>>(rows, [&](Cell cell, std::vector<double>& values) {
    const auto add = [&](Cell number) { values.push_back(number_in(number)); };
    if (!has_lists) {
      add(cell);
    } else if (!cell.is_null()) {
      visit_elements(cell, add);
    }
  });
}

}  // namespace gnntrain
