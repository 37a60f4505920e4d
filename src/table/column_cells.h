// What the cells of a typed column hold. Every fault is a DataError.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "table/column_types.h"
#include "table/table.h"
#include "table/table_config.h"

namespace gnntrain {

// A column of a table, which must outlive it.
struct ColumnSource {
  const Table& table;
  FeatureColumn column;
  std::string section;  // The table's dotted key, for messages.

  // As Recipe::columns has it.
  std::string name() const;

  // Says that the column, in this row, `what`.
  [[noreturn]] void refuse(std::size_t row, std::string_view what, std::string fix) const;
};

// Checks and transforms a value from row `i` of the block. One that is to be filled stays NaN.
double prepare_value(double value, const ColumnSource& source, const RowBlock& block, std::size_t i);
// Those of a column of numbers or dates.
void read_values(const ColumnSource& source, const RowBlock& block, std::span<double> values);

// Row `i`'s list of numbers, each prepared. `width` is that of the lists so far, or 0, and is kept
// up; `is_trained` says that it is a model's. A missing list is empty.
void read_list(const ColumnSource& source, const RowBlock& block, std::size_t i, std::size_t& width,
               bool is_trained, std::vector<double>& values);

// The one value of a category, each member of a set, or each word of a text.
void for_each_word(std::string_view cell, const FeatureConfig& config,
                   FunctionRef<void(std::string_view)> use);
// By its `plain_value`, unless it is to be taken `as_spelled`.
std::uint32_t bucket_of(std::string_view word, std::uint64_t buckets, bool as_spelled = false);

}  // namespace gnntrain
