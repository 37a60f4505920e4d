// From Arrow's arrays to the text and numbers of cells.
#pragma once

#include <string>
#include <vector>

#include "table/formats/columnar_module.h"

namespace arrow {
class ChunkedArray;
class DataType;
}  // namespace arrow

namespace gnntrain {

StoredKind kind_of(const arrow::DataType& type);

double ticks_per_second(const arrow::DataType& type);

// As StoredCells describes them.
PackedCells<std::string> texts_of(const arrow::ChunkedArray& rows);
PackedCells<std::vector<double>> numbers_of(const arrow::ChunkedArray& rows);
bool integers_of(const arrow::ChunkedArray& rows, std::span<std::int64_t> values);

}  // namespace gnntrain
